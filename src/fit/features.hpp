// What a route makes of the data, and what is found in it.
#pragma once

#include "features/projection.hpp"
#include "features/regression.hpp"
#include "fit/relations.hpp"
#include "fit/settings.hpp"
#include "solver/solver.hpp"

namespace orkcca::detail {

/// What is known of a view before any solve.
struct ViewOutline {
  Names names;
  Vector mean, deviation;
  Index rank = 0;
  double left_out = 0;        ///< The share of a kernel's trace that landmarks miss.
  double regularization = 0;  ///< As given, or else the automatic one.
  bool scaled = false;
};

/// One view's part in a Solution. Its directions have length 1.
struct SolvedView {
  Matrix directions;
  Vector sizes;  ///< As in Components.
  Projection projection;
  Vector deviations;     ///< Of the training variates.
  Matrix unit_variates;  ///< Those, adjusted and at length 1, if the route has them at hand.

  /// Sets the last two.
  void set_variates(const Matrix& variates, const SampleSize& size);
  /// Sets the deviations alone, from F'F times the directions.
  void set_deviations(const Matrix& products, const SampleSize& size);
};

struct Solution {
  std::string solver;
  Vector roots;  ///< sqrt(mu)
  ByView<SolvedView> views;
  Vector all_roots;  ///< For plain CCA: also those beyond the components wanted.
  Selection selection = {};

  ByView<In> unit_variates() const {
    return collect(count_of(views), [&](Index view) { return In(views[view].unit_variates); });
  }
};

/// All views' features on one data set. They do not depend on the regularization. Each route is a
/// subclass.
class Features : public Regression {
 public:
  Features(Settings chosen, Regression by)
      : Regression(std::move(by)), settings(std::move(chosen)), views(settings.view_count()) {}
  virtual ~Features() = default;

  const Settings settings;
  ByView<ViewOutline> views;

  Indices ranks() const;
  ByView<double> regularizations() const;
  /// The Pearson correlation that two views' first variates would reach if they were unrelated. 0
  /// for ranks that are too small to come near 1.
  double chance_correlation(Index a, Index b, Workers& workers) const;

  /// What `solver_` says after the dense solver.
  virtual const char* route() const = 0;
  virtual Eigenproblem eigenproblem() const = 0;
  /// Whether the features are precise enough for what was found in them.
  virtual bool can_vouch_for(const Components&) const { return true; }
  /// Takes a slower and surer form: full precision or, once in that, explicit features.
  virtual void make_sure(Workers&) {}
  /// Until finish(), it is of the residuals as readied() gives them.
  virtual Projection projection(Index view, const Matrix& directions, Workers& workers) const = 0;
  virtual Data readied(Index /*view*/, const Data& rows, Workers&) const { return rows; }
  /// A view's adjusted features, a row for each training row, if the route holds them as they are.
  virtual const Matrix* held_features(Index /*view*/) const { return nullptr; }
  /// What linear views that are not wide need for more rows to follow.
  virtual std::shared_ptr<const Scatter> scatter() const { return nullptr; }
  /// Sets the deviations of the variates of `solved.directions`, and if it can the variates.
  virtual void measure(Index view, SolvedView& solved, Workers& workers) const = 0;
  /// How many rows stand against the ranks of two views.
  Index independent_rows(Index a, Index b, Workers& workers) const {
    return distinct_rows(a, b, workers) - confounding.rank();
  }

  /// Completes the solution at the views' own regularizations, and relates it to the columns. That
  /// may use up the features' storage, so only the outlines and chance_correlation() remain.
  virtual Relations finish(Solution& solution, Workers& workers) && = 0;

 protected:
  /// The same before the confounds take their part.
  virtual Index distinct_rows(Index /*a*/, Index /*b*/, Workers&) const {
    return adjustment.rows();
  }
  /// An estimate of the nonzero eigenvalues of F inverse(B) F'.
  virtual Vector smoother_eigenvalues(Index view, Workers& workers) const = 0;
};

}  // namespace orkcca::detail
