#pragma once

#include "fit/features.hpp"
#include "orkcca/model.hpp"

namespace orkcca::detail {

struct FittedView : ViewOutline {
  Vector variate_deviation;
  ByView<Matrix> loadings;  ///< On the variates of each view.
  Matrix correlations;      ///< With the variates of each view: a column for each.
  Projector to_variates;
  /// Among its own variates. Empty for MultiCCA, and where a file of version 1 does not tell them.
  Matrix variate_correlations;
  Lazy<Projector> to_own_columns, to_other_columns;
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

  /// Refuses MultiCCA, which has no regressions.
  void require_pair() const;
  /// From one view's variates to a view's columns, by least squares.
  const Projector& regression(Index from, Index to) const;

  Settings settings;
  ByView<FittedView> views;
};

}  // namespace orkcca::detail
