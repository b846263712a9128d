#pragma once

#include "features/pivoted_cholesky.hpp"
#include "fit/gram_plan.hpp"
#include "fit/settings.hpp"

namespace orkcca::detail {

/// Grows the kernels' factors, and asks the cost model on the way which of them to complete.
class Planner {
 public:
  enum class Aim {
    cheapest,
    factors,  ///< Complete the factors, whatever their rank.
    grams     ///< Use Gram matrices unless the rank is tiny.
  };

  /// With `rounding`, Gram matrices are rounded where that pays and is safe.
  Planner(const Settings& settings, const Adjustment& adjustment, Aim aim, bool rounding,
          const Workers& workers);

  /// The factor must outlive the planner.
  void add(Index view, PivotedCholesky& factor) { kernels_.push_back({view, factor}); }
  /// Throws TooLarge as soon as it is clear that neither a factor nor a Gram matrix will do.
  void grow(bool side_by_side, Workers& workers);

  /// False if a Gram matrix is cheaper, and the factor is a sketch of it.
  bool is_exact(Index view) const { return of(view).outlook == Outlook::exact; }
  /// n times the regularization. An automatic one is estimated from the factor, better as it grows.
  double penalty(Index view) const { return penalty(of(view)); }
  Remainder remainder(Index view) const { return remainder(of(view)); }
  bool is_rounded(Index view) const { return is_rounded(of(view)); }
  /// For the kernels that are not exact, in the memory that is free now. Throws TooLarge if
  /// that is too little even without their tiles.
  GramPlan plan_grams() const;

 private:
  enum class Outlook { exact, growing, sketching, sketched };
  struct Growing {
    Index view;
    PivotedCholesky& factor;
    Outlook outlook = Outlook::growing;
  };

  const Growing& of(Index view) const;
  Penalty kind(const Growing& kernel) const { return settings_.views[kernel.view].penalty; }
  FactorOrGram choice(const Growing& kernel) const;
  /// The same with memory enough.
  FactorOrGram roomy_choice(const Growing& kernel) const;
  double penalty(const Growing& kernel) const;
  Remainder remainder(const Growing& kernel) const;
  bool is_rounded(const Growing& kernel) const;
  double roughness(const Growing& kernel) const;
  GramPlan::Gram gram_of(const Growing& kernel) const;
  Iteration problem(bool inverts) const;
  GramPlan likely_plan(const Growing& kernel) const;
  double target(const Growing& kernel) const;
  bool could_invert(const Growing& kernel) const;
  Outlook outlook(const Growing& kernel) const;
  bool might_be_exhausted(const Growing& kernel) const;
  bool has_few_rows(const Growing& kernel) const;
  std::optional<Index> good_sketch_rank(const Growing& kernel) const;
  void step(Growing& kernel, Workers& workers) const;
  void require_feasible() const;

  const Settings& settings_;
  Index rows_, views_, block_;
  double total_weight_, largest_weight_;
  Aim aim_;
  bool rounding_;
  const Workers& workers_;
  std::vector<Growing> kernels_;
  /// Set if the Gram matrices do not fit in full: the free doubles, and the rank of the factors
  /// that would take them all.
  std::optional<double> spare_, affordable_rank_;
};

}  // namespace orkcca::detail
