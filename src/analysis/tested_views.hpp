#pragma once

#include "fit/fit.hpp"

namespace orkcca::detail {

/// The views as a permutation test takes them: less the effect of any confounds, with the scales
/// and the widths of their kernels settled from the rows as given.
struct TestedViews {
  /// `regression` is of the rows that count, and `given` may have others of weight 0.
  TestedViews(const Dataset& given, const Settings& chosen, Regression regression,
              Workers& workers);

  /// What the explicit features are like.
  enum class Form { plain, whitened };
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
