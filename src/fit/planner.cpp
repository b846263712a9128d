#include "fit/planner.hpp"

#include "base/memory.hpp"
#include "fit/automatic.hpp"
#include "fit/trend.hpp"
#include "fit/view_features.hpp"
#include "solver/tolerances.hpp"

namespace orkcca::detail {
namespace {

/// In one step.
constexpr Index kMostPivots = 128;
/// By this rank it is clear how a kernel's remainder falls.
constexpr Index kTellingRank = 256;
/// A sketch preconditions well once it leaves out no more than this many times the cutoff.
constexpr double kGoodSketch = 3;
/// Where memory is short, the sketches take at most this share of it.
constexpr double kSketchShare = 0.4;
/// The power in Trend::final_rank() for an underestimate, a fair guess and an overestimate.
constexpr double kHopeful = 1, kLikely = 0.6, kWary = 0.3;

}  // namespace

Planner::Planner(const Settings& settings, const Adjustment& adjustment, Aim aim, bool rounding,
                 const Workers& workers)
    : settings_(settings),
      rows_(adjustment.rows()),
      views_(std::max<Index>(settings.kernel_count(), 2)),
      block_(block_size(*settings.n_components)),
      total_weight_(adjustment.total_weight()),
      largest_weight_(or_ones(adjustment.weights(), 1).maxCoeff()),
      aim_(aim),
      rounding_(rounding),
      workers_(workers) {
  if (!fits_in_memory(real(settings.kernel_count()) * TileStore::doubles_for(rows_) +
                          Iteration{rows_, views_, *settings.n_components}.doubles(),
                      workers)) {
    // Factors of total rank R take n R + 3 R^2.
    const double n = real(rows_);
    spare_ = available_doubles(workers);
    affordable_rank_ = (std::sqrt(n * n + 12 * *spare_) - n) / real(6 * views_);
  }
}

const Planner::Growing& Planner::of(Index view) const {
  return *std::find_if(kernels_.begin(), kernels_.end(),
                       [&](const Growing& kernel) { return kernel.view == view; });
}

double Planner::penalty(const Growing& kernel) const {
  return total_weight_ * settings_.views[kernel.view].regularization.value_or(kernel_regularization(
                             kind(kernel), kernel.factor.centered_trace(), total_weight_));
}

Remainder Planner::remainder(const Growing& kernel) const {
  const PivotedCholesky& factor = kernel.factor;
  const Index last = ceil_div(factor.rank(), 8);
  return {factor.remainder() / real(rows_),
          (factor.remainder_at(factor.rank() - last) - factor.remainder()) / real(last)};
}

bool Planner::is_rounded(const Growing& kernel) const {
  return rounding_ && (rounding_pays(rows_) || workers_.overrides().held_share) &&
         may_round(rows_, block_, largest_weight_ * kernel.factor.range(),
                   cutoff(kind(kernel), penalty(kernel)));
}

/// An unfinished sketch is taken to go on as it began: its remainder falls as a power of the rank,
/// and its eigenvalues by one power more. At first it is taken to become a perfect one.
double Planner::roughness(const Growing& kernel) const {
  Remainder rest = remainder(kernel);
  if (kernel.outlook != Outlook::sketched) {
    if (kernel.factor.rank() < kTellingRank) return 0;
    const double likely_rank = std::min(2 * roomy_choice(kernel).sketch_rank(),
                                        kSketchShare * affordable_rank_.value_or(HUGE_VAL));
    const double done = std::min(real(kernel.factor.rank()) / likely_rank, 1.0);
    const double fall = std::pow(done, Trend(kernel.factor, target(kernel)).steepness());
    rest = {rest.level * fall, rest.last * fall * done};
  }
  return rest.roughness(kind(kernel), penalty(kernel));
}

GramPlan::Gram Planner::gram_of(const Growing& kernel) const {
  return {kernel.factor.kernel().values().width(), kind(kernel), is_rounded(kernel),
          kernel.factor.rank(), roughness(kernel)};
}

Iteration Planner::problem(bool inverts) const {
  Iteration costs{rows_, settings_.view_count(), *settings_.n_components};
  costs.pair = settings_.links.is_pair();
  costs.inverts = inverts;
  return costs;
}

/// Where memory is short, and if all kernels were like this one.
GramPlan Planner::likely_plan(const Growing& kernel) const {
  const std::vector<GramPlan::Gram> grams(kernels_.size(), gram_of(kernel));
  const double sketches = real(views_ * rows_) * roomy_choice(kernel).sketch_rank();
  return {problem(could_invert(kernel)), grams,
          *spare_ - std::min(sketches, kSketchShare * *spare_), workers_};
}

GramPlan Planner::plan_grams() const {
  std::vector<GramPlan::Gram> grams;
  bool inverts = true;
  for (const Growing& kernel : kernels_) {
    if (kernel.outlook < Outlook::sketching) continue;
    grams.push_back(gram_of(kernel));
    inverts = inverts && could_invert(kernel);
  }
  // Asking the system takes longer than a small fit.
  const double spare = rows_ < 1000 && !spare_ ? HUGE_VAL : available_doubles(workers_);
  const GramPlan plan(problem(inverts), grams, spare, workers_);
  plan.require_room();
  return plan;
}

FactorOrGram Planner::roomy_choice(const Growing& kernel) const {
  return {rows_, views_, *settings_.n_components, kind(kernel), could_invert(kernel)};
}

FactorOrGram Planner::choice(const Growing& kernel) const {
  FactorOrGram costs = roomy_choice(kernel);
  if (!spare_) return costs;
  costs.recomputation = likely_plan(kernel).iteration().recomputation;
  costs.inverts = costs.inverts && problem(true).direct_doubles(false) < *spare_ / 2;
  return costs;
}

bool Planner::could_invert(const Growing& kernel) const {
  // The direct solvers lose digits by the size of F F* over the penalty, which for K^2 is put at a
  // tenth of its bound, and need the last pair to stand over that.
  const double knee = cutoff(kind(kernel), penalty(kernel)),
               trace = kernel.factor.centered_trace() / knee;
  const double rounding =
      kEpsilon * real(views_) * (kind(kernel) == Penalty::rkhs ? trace : trace * trace / 10);
  const Index count = *settings_.n_components;
  return settings_.links.is_complete() && !settings_.orthogonal &&
         rounding < tolerance::kInverseRounding &&
         kernel.factor.remainder_at(std::min(count, kernel.factor.rank())) > knee;
}

/// The trace that a factor may leave out and still be exact.
double Planner::target(const Growing& kernel) const {
  using namespace tolerance;
  const double s = penalty(kernel);
  const Index last = std::min(*settings_.n_components - 1, kernel.factor.rank());
  return std::min(kind(kernel) == Penalty::rkhs
                      ? std::min(kRkhsRemainder * s, kRkhsRemainderForNewRows * s * s)
                      : kCoefficientRemainder * std::sqrt(s),
                  kRemainderAtLastPair * kernel.factor.remainder_at(last));
}

/// Whether a subspace might come to hold nearly all that the Gram matrix can see. Under the RKHS
/// penalty further directions would then be mostly null space, and iteration would stall. Radial
/// kernels have full rank.
bool Planner::might_be_exhausted(const Growing& kernel) const {
  return kind(kernel) == Penalty::rkhs &&
         !formula_of(*settings_.views[kernel.view].kernel).is_radial() &&
         kernel.factor.rank() < 2 * subspace_limits(rows_, views_, block_).most;
}

bool Planner::has_few_rows(const Growing& kernel) const {
  const PivotedCholesky& factor = kernel.factor;
  const double remainder = factor.remainder();
  // The first pivot takes only what all rows have in common.
  const double flatness =
      remainder > 0 ? remainder / factor.remainder_at(std::min<Index>(factor.rank(), 1)) : 0;
  const double over_penalty = 2 * remainder / real(rows_) / cutoff(kind(kernel), penalty(kernel));
  return choice(kernel).has_few_rows(flatness * std::min(1.0, over_penalty));
}

/// The least rank, in steps of a panel, at which the factor preconditions well.
std::optional<Index> Planner::good_sketch_rank(const Growing& kernel) const {
  const double allowed = kGoodSketch * cutoff(kind(kernel), penalty(kernel));
  std::optional<Index> least;
  for (Index rank = kernel.factor.rank(); rank > 0 && kernel.factor.remainder_at(rank) < allowed;
       rank -= kPanel) {
    least = rank;
  }
  return least;
}

Planner::Outlook Planner::outlook(const Growing& kernel) const {
  const PivotedCholesky& factor = kernel.factor;
  const FactorOrGram costs = choice(kernel);
  const double rank = real(factor.rank());
  if (factor.remainder() <= target(kernel)) {
    return aim_ == Aim::grams && rank >= costs.sketch_rank() ? Outlook::sketched : Outlook::exact;
  }
  if (factor.rank() == 0 || might_be_exhausted(kernel)) return Outlook::growing;
  const Trend trend(factor, target(kernel));
  const bool poor = 2 * factor.remainder() / real(rows_) > cutoff(kind(kernel), penalty(kernel));
  // A remainder that is falling fast may yet run out.
  const bool direct = aim_ == Aim::cheapest && trend.steepness() < 1 && costs.needs_no_sketch(poor);
  if (factor.rank() < block_ && !direct) return Outlook::growing;
  const std::optional<Index> good_rank = good_sketch_rank(kernel);
  bool gram = aim_ == Aim::grams;
  if (affordable_rank_ &&
      trend.final_rank(factor.rank() < kTellingRank ? kHopeful : kWary) > *affordable_rank_) {
    gram = true;
  } else if (aim_ == Aim::cheapest && (!spare_ || likely_plan(kernel).is_feasible())) {
    gram =
        costs.prefers_gram(rank, trend.final_rank(kLikely), trend.final_rank(kHopeful), good_rank);
  }
  if (!gram) return Outlook::growing;
  const bool fills_memory =
      affordable_rank_ && rank + kMostPivots > kSketchShare * *affordable_rank_;
  return direct || good_rank || fills_memory || costs.is_enough_sketch(rank, trend.steepness())
             ? Outlook::sketched
             : Outlook::sketching;
}

void Planner::step(Growing& kernel, Workers& workers) const {
  PivotedCholesky& factor = kernel.factor;
  const Index most = std::clamp<Index>(factor.rank() / 2, 48, kMostPivots);
  const double total_rank = real(views_ * factor.rank());
  workers.report("factorising the kernel", Trend(factor, target(kernel)).progress());
  require_memory(real(rows_ * most) + 3 * total_rank * total_rank,
                 text("the next step of an exact kernel fit on these ", rows_, " rows"),
                 kUseLandmarks, workers);
  factor.grow(most, target(kernel) / total_weight_, workers);
}

void Planner::require_feasible() const {
  const auto needs_gram = [](const Growing& kernel) {
    return kernel.outlook >= Outlook::sketching;
  };
  if (std::none_of(kernels_.begin(), kernels_.end(), needs_gram)) return;
  if (aim_ != Aim::factors) return plan_grams().require_within_limit();
  const double full_rank = real(views_ * rows_);
  require_memory(full_rank * (real(rows_) + 3 * full_rank),
                 text("an exact kernel fit on these ", rows_, " rows"), kUseLandmarks, workers_);
}

void Planner::grow(bool side_by_side, Workers& workers) {
  const auto grow_while = [&](const auto& go_on) {
    workers.views(count_of(kernels_), side_by_side, [&](Index number) {
      Growing& kernel = kernels_[number];
      while (go_on(kernel.outlook = outlook(kernel), kernel.factor.rank())) step(kernel, workers);
    });
  };
  grow_while([](Outlook now, Index rank) { return now == Outlook::growing && rank == 0; });
  for (const Growing& kernel : kernels_) {
    if (aim_ == Aim::cheapest && !spare_ && has_few_rows(kernel)) aim_ = Aim::factors;
  }
  const auto is_unfinished = [](Outlook now, Index) {
    return now == Outlook::growing || now == Outlook::sketching;
  };
  // All views are looked at before long work goes into any. A fit that passes is seen through.
  if (spare_) {
    require_feasible();
    grow_while(
        [&](Outlook now, Index rank) { return is_unfinished(now, rank) && rank < kTellingRank; });
    require_feasible();
    grow_while([](Outlook now, Index) { return now == Outlook::growing; });
    require_feasible();
  }
  grow_while(is_unfinished);
}

}  // namespace orkcca::detail
