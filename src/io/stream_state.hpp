// The bytes of fits on rows that come in chunks.
#pragma once

#include "features/scatter.hpp"
#include "fit/landmark_passes.hpp"

namespace orkcca::detail {

/// Pickles hold these, so every release reads them.
std::string to_bytes(const Scatter& scatter);
Scatter scatter_from_bytes(std::string_view bytes);

// These pass between processes of one release.
std::string to_bytes(const LandmarkTally& tally);
LandmarkTally tally_from_bytes(std::string_view bytes);
std::string to_bytes(const LandmarkPlan& plan);
LandmarkPlan plan_from_bytes(std::string_view bytes, const PerView<KernelFunction>& kernels);

}  // namespace orkcca::detail
