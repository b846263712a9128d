#include "models/route.hpp"

#include "base/memory.hpp"
#include "models/nystrom_model.hpp"
#include "solver/davidson.hpp"

namespace orkcca::detail {
namespace {

constexpr const char* kWayOut = "set max_rank (2048, say) to fit an approximation with landmarks";

/// The trace that a factor may leave out and still be exact. RKHS coefficients grow as the penalty
/// shrinks, and new rows feel what is left out through them.
double exact_remainder(Penalty penalty, double added) {
  if (penalty == Penalty::coefficients) return 1e-7 * std::sqrt(added);
  return std::min(1e-8 * added, 1e-9 * added * added);
}

/// How the remainder falls as the rank grows. Its fall is log(whole / remainder).
class Trend {
 public:
  explicit Trend(double whole) : whole_(whole), ranks_{0}, falls_{0} {}

  void add(double rank, double remainder) {
    ranks_.push_back(rank);
    falls_.push_back(std::log(whole_ / remainder));
  }

  /// The fall for a growth of the rank by a factor of e, over about the last third of the pivots.
  double steepness() const {
    std::size_t from = ranks_.size() - 1;
    while (from > 0 && ranks_[from] > 0.7 * ranks_.back()) --from;
    const double slope =
        (falls_.back() - falls_[from]) / std::max(ranks_.back() - ranks_[from], 1.0);
    return std::max(slope * ranks_.back(), 1e-9);
  }

  /// The rank that leaves `remainder` if the fall went on at its present pace. It only slows down.
  double least_rank(double remainder) const { return extrapolate(remainder, 1); }

  /// The same if it slows as for a smooth kernel in d dimensions, where it goes as rank^(1 / d).
  double likely_rank(double remainder) const {
    if (steepness() > 4) return least_rank(remainder);
    return extrapolate(remainder, std::clamp(steepness() / (falls_.back() + 1e-9), 0.7, 1.0));
  }

 private:
  double extrapolate(double remainder, double power) const {
    const double to_go = std::max(std::log(whole_ / remainder) - falls_.back(), 0.0);
    return ranks_.back() * std::pow(1 + power * to_go / steepness(), 1 / power);
  }

  double whole_;
  std::vector<double> ranks_, falls_;
};

}  // namespace

void RoutePlanner::require_room_for_grams(int grams) const {
  require_memory(grams * SymmetricTiles::doubles_for(rows) + Davidson::doubles_for(rows, pairs),
                 text("an exact kernel fit on these ", rows, " rows"), kWayOut);
}

bool RoutePlanner::is_few_rows_for(const PivotedCholesky& factor, double added) const {
  // Iteration is slow where the spectrum is flat and stands above the penalty. The first pivot
  // takes only what all rows have in common.
  const double remainder = factor.remainder(), n = real(rows);
  const double flatness =
      remainder > 0 ? remainder / factor.remainder_at(std::min<Index>(factor.rank(), 1)) : 0;
  const double weight = std::min(1.0, 2 * remainder / n / cutoff(penalty, added));
  return n < real(Davidson::block_size(pairs)) * (11 + 32 * flatness * weight);
}

double RoutePlanner::break_even_rank(bool good_sketch) const {
  // The low-rank route costs about 6 n r^2 + 12 r^3 operations. The dense one costs a few n^2 for
  // each direction and round, and a good sketch saves most of the rounds.
  const double n = real(rows);
  const double rank =
      std::sqrt((good_sketch ? 4 : 16) * real(Davidson::block_size(pairs)) * (n + 600));
  return rank / std::sqrt(1 + 2 * std::min(rank / n, 1.0));
}

bool RoutePlanner::grow(PivotedCholesky& factor, double added, Workers& workers) const {
  const double n = real(rows), block = real(Davidson::block_size(pairs));
  const double sketch_rank = 2 * block + 3.3 * std::sqrt(n), whole = factor.remainder_at(0);
  const bool grams_fit = fits_in_memory(2 * SymmetricTiles::doubles_for(rows));
  Trend trend(whole);
  for (;;) {
    const double rank = real(factor.rank()), remainder = factor.remainder();
    // The last pair wanted must be resolved too, however strong the penalty.
    const double last_pair = factor.remainder_at(std::min(pairs - 1, factor.rank()));
    const double target = std::min(exact_remainder(penalty, added), 1e-7 * last_pair);
    if (remainder <= target) return !must_sketch || rank < sketch_rank;
    trend.add(rank, remainder);
    const double goal = std::max(target, factor.noise() / 16);

    const bool good_sketch = remainder < 3 * cutoff(penalty, added);
    bool dense = must_sketch;
    if (!must_complete && !must_sketch) {
      dense = grams_fit ? trend.likely_rank(goal) > break_even_rank(good_sketch)
                        : trend.least_rank(goal) > std::min(n / 4, rank + available_doubles() / n);
    }
    if (dense && rank >= block) {
      require_room_for_grams(1);
      // A sketch that is improving fast is worth more pivots.
      if (good_sketch || rank >= sketch_rank * (trend.steepness() > 1 ? 2.5 : 1)) return false;
    }

    workers.report("factorising the kernel", std::log(whole / remainder) / std::log(whole / goal));
    step(factor, target / n, workers);
  }
}

void RoutePlanner::step(PivotedCholesky& factor, double negligible, Workers& workers) const {
  const Index most = std::clamp<Index>(factor.rank() / 2, 48, 128);
  require_memory(real(rows * most) + 10 * real(factor.rank() * factor.rank()),
                 text("the next step of an exact kernel fit on these ", rows, " rows"), kWayOut);
  factor.grow(most, negligible, workers);
}

}  // namespace orkcca::detail
