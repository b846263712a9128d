#include "models/route.hpp"

#include "base/memory.hpp"
#include "models/automatic.hpp"
#include "models/nystrom_model.hpp"
#include "solver/davidson.hpp"

namespace orkcca::detail {
namespace {

constexpr const char* kWayOut = "set max_rank (2048, say) to fit an approximation with landmarks";
/// By this rank it is clear how a kernel's remainder falls.
constexpr Index kTellingRank = 256;

/// How the remainder has fallen so far, where its fall is log(whole / remainder).
class Trend {
 public:
  Trend(const PivotedCholesky& factor, double target)
      : rank_(real(factor.rank())),
        fall_(std::log(factor.remainder_at(0) / factor.remainder())),
        to_go_(
            std::log(std::max(factor.remainder() / std::max(target, factor.noise() / 16), 1.0))) {
    const Index from = factor.rank() * 2 / 3;
    const double recent = std::log(factor.remainder_at(from) / factor.remainder());
    steepness_ = std::max(recent * rank_ / std::max(rank_ - real(from), 1.0), 1e-9);
  }

  double progress() const { return fall_ / (fall_ + to_go_ + 1e-9); }
  /// The fall for a growth of the rank by a factor of e.
  double steepness() const { return steepness_; }

  /// The rank that reaches the target. For a smooth kernel in d dimensions the fall goes as
  /// rank^(1 / d). That power is estimated, but not below `least_power`: 1 gives an underestimate.
  double final_rank(double least_power) const {
    const double power = std::clamp(steepness_ / (fall_ + 1e-9), least_power, 1.0);
    return rank_ * std::pow(1 + power * to_go_ / steepness_, 1 / power);
  }

 private:
  double rank_, fall_, to_go_, steepness_;
};

}  // namespace

RoutePlanner::RoutePlanner(Index rows, Index pairs, Penalty penalty, const Automatic<double>& least,
                           Aim aim, const Workers& workers)
    : rows_(rows),
      pairs_(pairs),
      penalty_(penalty),
      least_(least),
      aim_(aim),
      block_(real(Davidson::block_size(pairs))) {
  if (!fits_in_memory(2 * SymmetricTiles::doubles_for(rows) + Davidson::doubles_for(rows, pairs),
                      workers)) {
    // The root of 2 n r + 12 r^2 = what is available.
    const double n = real(rows);
    affordable_rank_ = (std::sqrt(n * n + 12 * available_doubles(workers)) - n) / 12;
  }
}

double RoutePlanner::added(const PivotedCholesky& factor, int view) const {
  return real(rows_) *
         least_[view].value_or(kernel_regularization(penalty_, factor.centered_trace(), rows_));
}

/// The trace that a factor may leave out and still be exact.
double RoutePlanner::target(const PivotedCholesky& factor, int view) const {
  const double added = this->added(factor, view);
  // RKHS coefficients grow as the penalty shrinks, and new rows feel the remainder through them.
  const double for_penalty = penalty_ == Penalty::rkhs
                                 ? std::min(1e-8 * added, 1e-9 * added * added)
                                 : 1e-7 * std::sqrt(added);
  // The last pair wanted must be resolved too, however strong the penalty.
  return std::min(for_penalty, 1e-7 * factor.remainder_at(std::min(pairs_ - 1, factor.rank())));
}

/// Whether the rows are few enough to factorise whole. That holds for more of them where iteration
/// is slow, as where the spectrum is flat and stands above the penalty, and under the RKHS penalty,
/// which has no K^2 to form.
bool RoutePlanner::has_few_rows(const PivotedCholesky& factor, int view) const {
  const double remainder = factor.remainder(), n = real(rows_);
  // The first pivot takes only what all rows have in common.
  const double flatness =
      remainder > 0 ? remainder / factor.remainder_at(std::min<Index>(factor.rank(), 1)) : 0;
  const double weight = std::min(1.0, 2 * remainder / n / cutoff(penalty_, added(factor, view)));
  return n < block_ * ((penalty_ == Penalty::rkhs ? 15 : 12) + 32 * flatness * weight);
}

/// Whether the factor's first columns leave out so little that they precondition well.
bool RoutePlanner::is_good_sketch(const PivotedCholesky& factor, int view, Index rank) const {
  return factor.remainder_at(rank) < 3 * cutoff(penalty_, added(factor, view));
}

/// The low-rank route costs about 6 n r^2 + 12 r^3 operations. The dense one costs a few n^2 for
/// each direction and round. The sooner the sketch is good, the fewer pairs crowd the wanted ones,
/// and the fewer the rounds.
double RoutePlanner::break_even_rank(const PivotedCholesky& factor, int view) const {
  double rounds = 16;
  for (Index rank = factor.rank(); rank > 0 && is_good_sketch(factor, view, rank); rank -= 8) {
    rounds = std::clamp(3 + real(rank) / (2 * block_), 4.0, 16.0);
  }
  const double n = real(rows_), rank = std::sqrt(rounds * block_ * (n + 600));
  return rank / std::sqrt(1 + 2 * std::min(rank / n, 1.0));
}

RoutePlanner::Outlook RoutePlanner::outlook(const PivotedCholesky& factor, int view) const {
  const double rank = real(factor.rank()), sketch_rank = 2 * block_ + 3.3 * std::sqrt(real(rows_));
  if (factor.remainder() <= target(factor, view)) {
    return aim_ == Aim::grams && rank >= sketch_rank ? Outlook::sketched : Outlook::exact;
  }
  if (rank < block_) return Outlook::growing;
  const Trend trend(factor, target(factor, view));
  bool dense = aim_ == Aim::grams;
  if (affordable_rank_) {
    dense = trend.final_rank(factor.rank() < kTellingRank ? 1 : 0.3) > *affordable_rank_;
  } else if (aim_ == Aim::cheapest) {
    const double break_even = break_even_rank(factor, view);
    // The pivots so far are paid for. Early estimates are noisy, and a second look is cheap.
    dense = trend.final_rank(0.6) > std::hypot(break_even, 0.7 * rank) &&
            (rank > 0.3 * break_even || trend.final_rank(1) > 1.5 * break_even);
  }
  if (!dense) return Outlook::growing;
  // A sketch that is improving fast is worth more pivots.
  const bool enough = is_good_sketch(factor, view, factor.rank()) ||
                      rank >= sketch_rank * (trend.steepness() > 1 ? 2.5 : 1);
  return enough ? Outlook::sketched : Outlook::sketching;
}

void RoutePlanner::step(PivotedCholesky& factor, int view, Workers& workers) const {
  const Index most = std::clamp<Index>(factor.rank() / 2, 48, 128);
  workers.report("factorising the kernel", Trend(factor, target(factor, view)).progress());
  require_memory(real(rows_ * most) + 12 * real(factor.rank() * factor.rank()),
                 text("the next step of an exact kernel fit on these ", rows_, " rows"), kWayOut,
                 workers);
  factor.grow(most, target(factor, view) / real(rows_), workers);
}

void RoutePlanner::require_room_for(const PerView<Outlook>& outlooks,
                                    const Workers& workers) const {
  const int grams = (outlooks.x >= Outlook::sketching) + (outlooks.y >= Outlook::sketching);
  if (grams == 0) return;
  const double n = real(rows_);
  require_memory(aim_ == Aim::factors ? 14 * n * n
                                      : grams * SymmetricTiles::doubles_for(rows_) +
                                            Davidson::doubles_for(rows_, pairs_),
                 text("an exact kernel fit on these ", rows_, " rows"), kWayOut, workers);
}

PerView<bool> RoutePlanner::grow(const PerView<PivotedCholesky*>& factors, bool side_by_side,
                                 Workers& workers) {
  PerView<Outlook> outlooks = Outlook::growing;
  const auto grow_while = [&](const auto& go_on) {
    workers.views(side_by_side, [&](int view) {
      PivotedCholesky& factor = *factors[view];
      while (go_on(outlooks[view] = outlook(factor, view), factor.rank()))
        step(factor, view, workers);
    });
    require_room_for(outlooks, workers);
  };
  grow_while([](Outlook now, Index rank) { return now == Outlook::growing && rank == 0; });
  if (aim_ == Aim::cheapest && (has_few_rows(*factors.x, 0) || has_few_rows(*factors.y, 1))) {
    aim_ = Aim::factors;
  }
  // Both views are looked at before long work goes into either.
  if (affordable_rank_) {
    grow_while(
        [](Outlook now, Index rank) { return now == Outlook::growing && rank < kTellingRank; });
    grow_while([](Outlook now, Index) { return now == Outlook::growing; });
  }
  grow_while(
      [](Outlook now, Index) { return now == Outlook::growing || now == Outlook::sketching; });
  return {outlooks.x == Outlook::exact, outlooks.y == Outlook::exact};
}

}  // namespace orkcca::detail
