#pragma once

#include "features/projection.hpp"
#include "models/settings.hpp"
#include "orkcca/model.hpp"

namespace orkcca::detail {

struct FittedView {
  Names names;
  Vector mean, deviation, variate_deviation;
  Matrix loadings, cross_loadings;
  Index rank = 0;
  double left_out = 0;
  double regularization = 0;
  bool scaled = false;
  Projector to_variates;
  Projector to_other_view;  ///< From the variates.
};

struct Fitted {
  Options options;
  Index rows = 0;
  Containers containers;
  std::string solver;
  bool loose = false;
  Vector correlations, eigenvalues, all_correlations;
  PerView<FittedView> views;
};

/// What a solver found, before it is described.
struct Solution {
  std::string solver;
  PerView<double> regularization;
  Vector roots;  ///< sqrt(mu)
  /// To variates whose directions have length 1, and which have these standard deviations.
  PerView<Projection> projections;
  PerView<Vector> deviations;
  /// Those directions, in the features of a kernel's factor.
  PerView<Matrix> directions;
  /// The training variates, scaled to length 1, if the solver has them at hand.
  PerView<Matrix> unit_variates;
  /// Estimates the eigenvalues of each view's smoother, for chance_correlation().
  std::function<PerView<Vector>()> shares;
  std::optional<Index> independent_rows;  ///< If it is known that they may be fewer than the rows.

  /// Sets a view's deviations and unit variates.
  void set_variates(int view, const Matrix& variates, Index rows);
};

/// The correlations of [X Y U V] with the variates [U V], and in a last row the variates' skewness
/// (0 where it is not known). Sums over chunks of rows add up to it.
using Relations = Matrix;

/// The part of the Relations that lies in these rows. `unit_variates(view, first, rows)` gives the
/// variates of a block of them.
Relations relate(const Data& x, const Data& y, const PerView<Columns>& columns, Index pairs,
                 const std::function<Matrix(int, Index, const RowMatrix&)>& unit_variates,
                 Workers& workers);

/// A model with its options and its views' names, means and deviations, for describe() to complete.
Fitted outline(const Options& options, const PerView<Columns>& columns);

/// Fixes signs and scales, and works out the correlations, loadings and regressions.
Model describe(Fitted fitted, Solution solution, const Relations& relations, Workers& workers);

}  // namespace orkcca::detail
