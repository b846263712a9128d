#pragma once

#include "fit/features.hpp"
#include "orkcca/model.hpp"

namespace orkcca::detail {

struct FittedView : ViewOutline {
  bool scaled = false;
  Vector variate_deviation;
  ByView<Matrix> loadings;  ///< On the variates of each view.
  Matrix correlations;      ///< With the variates of each view: a column for each.
  Projector to_variates;
  Projector to_other_view;  ///< From the variates. Not for MultiCCA.
};

/// What belongs to no one view.
struct Findings {
  Index rows = 0;
  Containers containers;
  std::string solver;
  bool loose = false;
  Vector correlations, eigenvalues, all_correlations;
};

struct Fitted : Findings {
  explicit Fitted(Settings chosen, Findings found = {})
      : Findings(std::move(found)), settings(std::move(chosen)) {}

  Settings settings;
  ByView<FittedView> views;
};

}  // namespace orkcca::detail
