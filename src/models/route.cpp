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

/// The memory that the low-rank route needs beyond two factors of rank `from`, at rank `to`.
double doubles_to_grow(Index rows, Index from, Index to) {
  return real(rows) * real(to - from) + 10 * real(to) * real(to);
}

double tunable(const char* name, double value) { return getenv(name) ? atof(getenv(name)) : value; }

}  // namespace

void RoutePlanner::require_room_for_grams(int grams) const {
  require_memory(grams * SymmetricTiles::doubles_for(rows) + Davidson::doubles_for(rows, pairs),
                 text("an exact kernel fit on these ", rows, " rows"), kWayOut);
}

bool RoutePlanner::grow(PivotedCholesky& factor, double added, Workers& workers) const {
  const double n = real(rows), block = real(Davidson::block_size(pairs));
  // The low-rank route costs about 6 n r^2 + 12 r^3 operations, the dense one 80 n^2 a direction.
  double even_rank = std::sqrt(tunable("ORK_EVEN", 10) * block * n);
  even_rank /= std::sqrt(1 + 2 * std::min(even_rank / n, 1.0));
  const bool complete = must_complete || (!must_sketch && n < tunable("ORK_SMALL", 14) * block);
  const bool grams_fit = fits_in_memory(2 * SymmetricTiles::doubles_for(rows));
  const double most_rank = complete      ? n
                           : must_sketch ? 0
                           : grams_fit   ? even_rank
                                         : std::min(n / 4, available_doubles() / n);
  const double sketch_rank = std::max(2 * block, tunable("ORK_SKETCH", 1.1) * std::sqrt(block * n));
  const double whole = factor.remainder();

  double target = exact_remainder(penalty, added), predicted_rank = 0;
  for (;;) {
    const Index rank = factor.rank();
    const double remainder = factor.remainder();
    // The last pair wanted must be resolved too, however strong the penalty.
    if (rank < pairs) target = std::min(target, 1e-7 * remainder);
    if (remainder <= target) return !must_sketch || rank < pairs;
    if (std::max(predicted_rank, real(rank)) > most_rank) {
      require_room_for_grams(1);
      const bool good_sketch = remainder < tunable("ORK_GOOD", 3) * cutoff(penalty, added) && real(rank) >= block;
      if (good_sketch || real(rank) >= sketch_rank) return false;
    }
    workers.report("factorising the kernel",
                   std::log(whole / remainder) / std::log(whole / std::max(target, factor.noise())));
    const Index step = std::clamp<Index>(rank / 2, 48, 128);
    require_memory(doubles_to_grow(rows, rank, std::min(rank + step, rows)),
                   text("the next step of an exact kernel fit on these ", rows, " rows"), kWayOut);
    factor.grow(step, target / n, workers);
    // The remainder falls ever more slowly, so this is an underestimate.
    if (complete || factor.remainder() == 0 || factor.rank() == rank) continue;
    const double decay = std::log(remainder / factor.remainder()) / real(factor.rank() - rank);
    const double to_go = std::log(factor.remainder() / std::max(target, factor.noise() / 16));
    predicted_rank = real(factor.rank()) + to_go / decay;
  }
}

}  // namespace orkcca::detail
