// The statistics of a permutation test, from whitened features in any order of their rows.
#pragma once

#include "analysis/movable.hpp"
#include "features/links.hpp"

namespace orkcca::detail {

class StepDown {
 public:
  virtual ~StepDown() = default;

  /// With the later views' rows in these orders: for each j under `count`, the largest root once
  /// the first j components are gone.
  virtual Vector roots(const ByView<Indices>& orders, Index count, Workers& workers) const = 0;

  /// Pearson, in the given order.
  Vector correlations;
};

/// They keep references to their arguments. `strata` are for confounds: the first view is then
/// freed of them, and the others are as whiten_as_freed() leaves them.
std::unique_ptr<StepDown> step_down_of_pair(ByView<RowMatrix> whitened, const Strata* strata,
                                            Index count, Workers& workers);
std::unique_ptr<StepDown> step_down_of_links(ByView<RowMatrix> whitened, const Strata* strata,
                                             const Links& links, Index count, Workers& workers);

}  // namespace orkcca::detail
