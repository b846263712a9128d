// The statistics of a permutation test, from whitened features in any order of their rows.
#pragma once

#include "analysis/movable.hpp"
#include "fit/features.hpp"

namespace orkcca::detail {

class StepDown {
 public:
  virtual ~StepDown() = default;

  /// With the views' rows in these orders, which are empty for those that stay: for each j under
  /// `count`, the largest root once the first j components are gone.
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
/// For a sparse fit, from its features in the data's rows. Views from `first_moved` on will move.
std::unique_ptr<StepDown> step_down_of_selection(const Features& features,
                                                 const ByView<double>& keeps, Index first_moved,
                                                 const Strata* strata, Workers& workers);
/// For any other fit with labels, from the data with their confounds.
std::unique_ptr<StepDown> step_down_of_labels(const Dataset& data, const Settings& settings,
                                              const Adjustment& adjustment, const Strata* strata,
                                              Workers& workers);

}  // namespace orkcca::detail
