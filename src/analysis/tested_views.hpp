#pragma once

#include "analysis/movable.hpp"
#include "analysis/robust.hpp"
#include "fit/fit.hpp"

namespace orkcca::detail {

/// The views as a permutation test takes them: less the effect of any confounds, with the scales
/// and the widths of their kernels settled from the rows as given.
struct TestedViews {
  /// `regression` is of the rows that count, and `given` may have others of weight 0. Kernels
  /// are of the residuals under `loss`.
  TestedViews(const Dataset& given, const Settings& chosen, Regression regression, Loss loss,
              Workers& workers);

  struct Explicit {
    ByView<RowMatrix> features;
    Index count;  ///< Of the components.
  };
  Explicit features(Form form, Workers& workers) const;

  Dataset data;
  Settings settings;
  Index degrees_of_freedom;
};

}  // namespace orkcca::detail
