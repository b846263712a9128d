#pragma once

#include "models/problem.hpp"

namespace orkcca::detail {

/// Exact ORKCCA.
std::unique_ptr<Problem> kernel_problem(const Data& x, const Data& y, const Options& options,
                                        const Purpose& purpose, Workers& workers);

/// A view's kernel with its scale and width chosen. The options are ORKCCA's.
ViewKernel resolve_kernel(const Data& data, int view, const Columns& columns,
                          const Options& options, Workers& workers);

}  // namespace orkcca::detail
