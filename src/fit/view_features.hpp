// One view on its way to features, for the routes that hold them row by row.
#pragma once

#include "features/pivoted_cholesky.hpp"
#include "features/scatter.hpp"
#include "fit/settings.hpp"

namespace orkcca::detail {

/// The eigenvalue of K under which the penalty outweighs the data.
inline double cutoff(Penalty penalty, double added) {
  return penalty == Penalty::rkhs ? added : std::sqrt(added);
}

/// Refuses a view that is constant.
void require_variation(const Columns& columns, const std::string& label);

/// A view's kernel with its scale and width chosen.
ViewKernel resolve_kernel(const Data& data, const Columns& columns, const ViewSettings& view,
                          std::uint64_t seed, Workers& workers);

/// Refuses a kernel whose rounding hides structure that the penalty would let count.
void require_resolved(const PivotedCholesky& factor, const ViewKernel& kernel,
                      const Columns& columns, double cutoff, const std::string& label);

/// The features of a linear view that stands beside kernels or wide views, at their true rank. The
/// scatter is of that view alone.
LinearMap linear_map(const Scatter& scatter, const ViewSettings& view, Workers& workers);

}  // namespace orkcca::detail
