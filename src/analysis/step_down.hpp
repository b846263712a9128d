// The statistics of a permutation test, from whitened features in any order of their rows.
#pragma once

#include "analysis/strata.hpp"
#include "data/adjustment.hpp"
#include "features/links.hpp"

namespace orkcca::detail {

/// The first view's features are freed of the confounds once. Those of the others are kept as they
/// are, since only then are their rows exchangeable, and are freed and whitened again in each
/// order.
class StepDown {
 public:
  virtual ~StepDown() = default;

  /// With the later views' rows in these orders: for each j under `count`, the largest root once
  /// the first j components are gone.
  virtual Vector roots(const ByView<Indices>& orders, Index count, Workers& workers) const = 0;

  /// Pearson, in the given order.
  Vector correlations;
};

/// They keep references to their arguments. With `strata`, the features are free of the confounds
/// already, and the adjustment has none.
std::unique_ptr<StepDown> step_down_of_pair(ByView<RowMatrix> whitened,
                                            const Adjustment& adjustment, const Strata* strata,
                                            Index count, Workers& workers);
std::unique_ptr<StepDown> step_down_of_links(ByView<RowMatrix> whitened,
                                             const Adjustment& adjustment, const Strata* strata,
                                             const Links& links, Index count, Workers& workers);

/// Frees whitened features of the confounds, and whitens them again.
void free_and_whiten(RowMatrix& whitened, const Adjustment& adjustment, Workers& workers);

}  // namespace orkcca::detail
