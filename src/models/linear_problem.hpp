#pragma once

#include "features/scatter.hpp"
#include "models/problem.hpp"

namespace orkcca::detail {

/// CCA or ORCCA. Its solve() may be called from several threads at once.
std::unique_ptr<Problem> linear_problem(std::shared_ptr<const Scatter> scatter,
                                        const Options& options, Workers& workers);

}  // namespace orkcca::detail
