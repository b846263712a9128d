#pragma once

#include "fit/features.hpp"
#include "orkcca/model.hpp"

namespace orkcca::detail {

struct FittedView : ViewOutline {
  Vector variate_deviation;
  ByView<Matrix> loadings;  ///< On the variates of each view.
  Matrix correlations;      ///< With the variates of each view: a column for each.
  Projector to_variates;
  /// Among its own variates. Empty in a model that was read with its regression.
  Matrix variate_correlations;
  Lazy<Projector> regression;
};

/// What belongs to no one view.
struct Findings {
  SampleSize size;
  Confounding confounding;
  Containers containers;
  std::string solver;
  bool loose = false;
  Selection selection;  ///< With no columns unless the fit was sparse.
  Vector correlations, eigenvalues, all_correlations;
};

struct Fitted : Findings {
  explicit Fitted(Settings chosen, Findings found = {})
      : Findings(std::move(found)), settings(std::move(chosen)) {}

  /// From a view's variates to the other view's columns, by least squares. Not for MultiCCA.
  const Projector& to_other_view(Index view) const;

  Settings settings;
  ByView<FittedView> views;
};

}  // namespace orkcca::detail
