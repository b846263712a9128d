// One view on its way to features, for the routes that hold them row by row.
#pragma once

#include "features/pivoted_cholesky.hpp"
#include "features/regression.hpp"
#include "fit/settings.hpp"

namespace orkcca::detail {

/// The eigenvalue of K under which the penalty outweighs the data.
inline double cutoff(Penalty penalty, double added) {
  return penalty == Penalty::rkhs ? added : std::sqrt(added);
}

/// Refuses a view that is constant.
void require_variation(const Columns& columns, const std::string& label);

/// The kernel of a view's residuals. Those of discrete rows nearly tie, and a median width would
/// collapse onto their gaps, so the scale and the width are chosen from the rows as given.
ViewKernel resolve_kernel(const WeightedRows& given, const ViewColumns& columns,
                          const ViewSettings& view, bool confounded, Workers& workers);
/// The same, which draws its own sample of those.
ViewKernel resolve_kernel(const Data& given, const ViewColumns& columns, const ViewSettings& view,
                          const Regression& regression, std::uint64_t seed, Workers& workers);

/// Refuses a kernel whose rounding hides structure that the penalty would let count.
void require_resolved(const PivotedCholesky& factor, const ViewKernel& kernel,
                      const Columns& columns, double cutoff, const std::string& label);

/// The features of a linear view that stands beside kernels or wide views, at their true rank.
LinearMap linear_map(const Data& residuals, const Regression& regression, const ViewSettings& view,
                     Workers& workers);

}  // namespace orkcca::detail
