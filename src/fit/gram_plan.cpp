#include "fit/gram_plan.hpp"

#include <iomanip>

#include "base/check.hpp"
#include "solver/tolerances.hpp"

namespace orkcca::detail {
namespace {

/// The most operations that a fit may be likely to take, if its tiles are not all held: about 25
/// minutes on two cores. docs/large-data.md states it.
constexpr double kMostWork = 3e14;
/// Two cores with AVX-512, as in docs/performance.md.
constexpr double kOperationsAMinute = 60 * 2e11;
/// The rest is left to the threads' partial sums, the allocator's waste and other programs.
constexpr double kUsableShare = 0.9;
/// A wider block no longer saves rounds in proportion.
constexpr Index kMostWidening = 4;

}  // namespace

bool may_round(Index rows, Index block, double range, double cutoff) {
  using namespace tolerance;
  const double moved = range * 0x1p-33 / cutoff;
  return 2 * moved * (kRoundingDeviations + 2 * std::sqrt(real(block))) <
             kVariates * kPromisedGap &&
         moved * std::sqrt(real(rows)) / kLeastPromisedRoot < kVariates / 2;
}

GramPlan::GramPlan(const Iteration& problem, const std::vector<Gram>& grams, double spare,
                   const Workers& workers)
    : costs_(problem), forming_(count_of(grams)), spare_(spare) {
  const auto iteration = [&](Index block, double held) {
    Iteration costs = problem;
    costs.block = block;
    for (const Gram& gram : grams) {
      costs.add(GramOperator::work_of(gram.penalty, gram.cols, {gram.rounded, held}),
                gram.sketch_rank, gram.roughness);
    }
    return costs;
  };
  for (Index i = 0; i < count_of(grams); ++i) {
    tiles_ += TileStore::doubles_for(problem.rows, grams[i].rounded);
    forming_[i] = gram_cost(problem.rows, grams[i].cols);
  }
  least_room_ = iteration(problem.block, 1).doubles() / kUsableShare;
  const auto consider = [&](Index block, bool direct) {
    const Iteration whole = iteration(block, 1);
    const double beside = whole.doubles() + (direct ? whole.direct_doubles(false) : 0);
    const double room = kUsableShare * spare - beside;
    if (room < 0) return;
    const double held = workers.overrides().held_share.value_or(std::min(room / tiles_, 1.0));
    const Iteration costs = iteration(block, held);
    const double solving =
        direct ? costs.by_direct_system() : costs.likely_rounds() * costs.round(false);
    if (solving >= solving_) return;
    costs_ = costs;
    held_ = held;
    solving_ = solving;
  };
  consider(problem.block, false);
  const bool holds_all = held_ == 1;
  for (Index block = problem.block + kPanel; !holds_all && block <= kMostWidening * problem.block;
       block += kPanel) {
    consider(block, false);
  }
  consider(problem.block, true);
}

bool GramPlan::is_feasible() const { return has_room() && (held_ == 1 || work() <= kMostWork); }

std::string GramPlan::needs() const {
  return text("an exact kernel fit on these ", costs_.rows, " rows needs ",
              gigabytes(least_room_ + tiles_ / kUsableShare),
              " of memory to hold its Gram matrices");
}

void GramPlan::require_room() const {
  if (has_room()) return;
  throw TooLarge(text(needs(), ", or ", gigabytes(least_room_), " without them, and ",
                      gigabytes(spare_), " is available; ", kUseLandmarks));
}

void GramPlan::require_within_limit() const {
  if (is_feasible()) return;
  throw TooLarge(
      text(std::setprecision(2), needs(), ". In the memory that is available it would take about ",
           work(), " operations (", std::lround(work() / kOperationsAMinute),
           " minutes on two fast cores), and the limit is ", kMostWork, "; ", kUseLandmarks));
}

}  // namespace orkcca::detail
