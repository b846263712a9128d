// The cost model, from which every choice of route, solver and preconditioner comes. A cost is a
// count of steps times their measured rate in rates.hpp, so no clock is read and a choice is the
// same on every run. Nothing here affects the accuracy.
#pragma once

#include "features/operator.hpp"

namespace orkcca::detail {

/// How many directions are improved at once: those wanted and a few more, in whole panels.
Index block_size(Index count);

struct SubspaceLimits {
  Index most;  ///< The size at which a view's subspace is restarted.
  Index kept;  ///< How many Ritz vectors it then keeps.
};
SubspaceLimits subspace_limits(Index rows, Index views, Index block);
/// For sparse views: whether iterating on their products beats factorising matrices of this size,
/// and how many directions it improves at once.
bool products_pay(Index size, Index count);
/// How many products with such a block, of all views, take as long as those factorisations.
double products_in_time_of(Index size, Index block, Index entries, Index rows);
Index products_block(Index count);
/// Where the subspaces themselves take most of the time or the memory.
SubspaceLimits lean_subspace_limits(Index block);

/// About how many vectors Lanczos's method takes on an inverse, and in blocks of how many.
Index lanczos_vectors(Index count);
Index lanczos_width(Index rows, Index count);
/// Whether it is worth a try on an explicit matrix, and how far.
bool lanczos_pays(Index size, Index count);
Index largest_lanczos_basis(Index size);
/// How far it is worth a try without an inverse. 0 if not at all.
Index plain_lanczos_basis(Index size, Index count);

/// Whether the cross-products take so long that single precision is worth a try.
bool single_precision_pays(Index rows, Index cols);

/// Whether to evaluate a kernel on all pairs of rows at once, and not as its pivots ask for it.
bool tabulating_pays(Index rows, Index cols, Index count);

/// Completing factors of this rank for all views, and solving their dense problem.
double factor_route_cost(Index rows, Index views, double rank);

/// Whether a Gram matrix is large enough to gain by being rounded to half its size.
bool rounding_pays(Index rows);
/// Computing one from rows of so many columns.
double gram_cost(Index rows, Index cols);

/// Iteration on one problem.
struct Iteration {
  Index rows, views, count;
  Index block = block_size(count);
  // Over all views; see SketchedOperator.
  Index grams = 0, products = 0, sketch_rank = 0, squares = 0;
  double roughness = 0;      ///< The greatest.
  bool pair = false;         ///< Whether the direct preconditioner would be the one for two views.
  bool inverts = false;      ///< Whether the direct solvers serve.
  double spectral_gap = 1;   ///< Of the links. Under 1, the direct preconditioner is only rough.
  double rounds = HUGE_VAL;  ///< If known. In few rounds the subspaces stay small.

  double recomputation = 0;  ///< Of the tiles that are not held, in a round.
  bool rounded = false;      ///< Whether any Gram matrix is.

  /// Counts a view in.
  void add(const SketchedOperator::Work& work, Index rank, double own_roughness);

  /// The rounds that the sketches are likely to need.
  double likely_rounds() const;
  double round(bool direct) const;
  double direct_setup() const;
  double inverse_iteration() const;
  double smoothers() const;
  bool smoothers_pay() const {
    return inverts && smoothers() < direct_setup() + inverse_iteration();
  }
  /// The cheaper of those two direct solvers.
  double direct_solve() const {
    return std::min(smoothers(), direct_setup() + inverse_iteration());
  }
  /// Setting up the direct preconditioner, and solving with it.
  double by_direct_system() const;
  /// Whether setting up the direct preconditioner costs less than the rounds that it saves.
  bool direct_pays(double rounds_to_go) const;
  /// Whether to complete the factors instead, after so much has been spent.
  bool should_give_up(double spent, double rounds_to_go, bool direct) const;
  /// The most memory that the subspaces and the sketch preconditioner take.
  double doubles() const;
  /// That of the direct preconditioner. Along a grid it keeps more.
  double direct_doubles(bool grid) const;
};

/// Predicts the rounds that are left from the errors so far, which are in units of the tolerance.
class Convergence {
 public:
  explicit Convergence(double likely_rounds) : likely_rounds_(likely_rounds) {}

  void record(double error) { logs_.push_back(std::log(std::max(error, 1.0))); }
  double rounds_to_go() const;
  /// The share of the rounds that is done.
  double progress() const;
  /// Whether the last two thirds of many rounds have not gained a digit.
  bool has_stalled() const;

 private:
  double likely_rounds_;
  std::vector<double> logs_;
};

/// The choice between a factor and a Gram matrix for one kernel, among `views` of them.
struct FactorOrGram {
  Index rows, views, count;
  Penalty penalty;
  bool inverts;  ///< Whether the direct solvers could serve.
  Index block = block_size(count);
  double recomputation = 0;  ///< As in Iteration.

  /// The rank of a sketch whose own cost is in balance with that of a round.
  double sketch_rank() const;
  /// `steepness` is the fall of the remainder's logarithm as the rank grows by a factor of e.
  bool is_enough_sketch(double rank, double steepness) const;
  /// Whether they would beat a sketch. It is `poor` if the mean eigenvalue that it leaves out is
  /// near the penalty's.
  bool needs_no_sketch(bool poor) const;
  /// For a factor of this rank, which is likely to end at the second and at best at the third.
  /// `good_rank` is where it began to precondition well, if it has.
  bool prefers_gram(double rank, double likely_rank, double least_rank,
                    std::optional<Index> good_rank) const;
  /// The final rank at which both cost the same.
  double break_even_rank(std::optional<Index> good_rank) const;
  /// Whether the rows of two views are few enough to factorise whole. `slowness`, from 0 to 1, is
  /// how flat the spectrum is where it stands above the penalty.
  bool has_few_rows(double slowness) const;

 private:
  Iteration iteration(double rounds, Index rank) const;
  double by_inverse() const;
};

}  // namespace orkcca::detail
