#pragma once

#include "fit/features.hpp"

namespace orkcca::detail {

/// The iteration on products has not converged, or not in the time that a factorisation takes.
struct Stalled : InvalidInput {
  using InvalidInput::InvalidInput;
};

/// Whether the views are linear and penalised, and some are sparse, with too many columns for their
/// cross-products and too many rows for their Gram matrix.
bool suits_sparse_route(const Dataset& data, const Settings& settings, const Workers& workers);

/// Those views are known by their products alone.
std::unique_ptr<Features> sparse_route(const Dataset& data, const Settings& settings,
                                       Workers& workers);

}  // namespace orkcca::detail
