#pragma once

#include "features/scatter.hpp"
#include "fit/features.hpp"

namespace orkcca::detail {

/// Views that are all linear, from the root of their cross-products.
std::unique_ptr<Features> linear_route(std::shared_ptr<const Scatter> scatter,
                                       const Settings& settings, Workers& workers);

}  // namespace orkcca::detail
