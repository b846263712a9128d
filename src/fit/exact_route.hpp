#pragma once

#include "fit/features.hpp"

namespace orkcca::detail {

/// Views of which some have a kernel. Each of those becomes a pivoted Cholesky factor or, where
/// that is cheaper and not `all_explicit`, a Gram matrix.
std::unique_ptr<Features> exact_route(const Dataset& data, const Adjustment& adjustment,
                                      const Settings& settings, bool all_explicit,
                                      Workers& workers);

}  // namespace orkcca::detail
