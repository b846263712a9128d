#pragma once

#include "fit/features.hpp"

namespace orkcca::detail {

/// Views of which some have a kernel. Each of those becomes a pivoted Cholesky factor or, where
/// that is cheaper and not `all_explicit`, a Gram matrix. If rows have been left out, `kept` are
/// the others, and so the columns of a precomputed kernel that count.
std::unique_ptr<Features> exact_route(const Dataset& data, const Indices& kept,
                                      const Settings& settings, bool all_explicit,
                                      Workers& workers);

}  // namespace orkcca::detail
