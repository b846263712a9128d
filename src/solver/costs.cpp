#include "solver/costs.hpp"

#include "linalg/panels.hpp"
#include "solver/rates.hpp"

namespace orkcca::detail {
namespace {

// Counts, as seen over the benchmarks' sweep of shapes. Unlike the rates, they belong to the method
// and not to the machine.

/// The rounds with a perfect sketch, and the further ones for each unit of roughness.
constexpr double kLeastRounds = 7, kRoundsPerRoughness = 6;
/// Beyond this roughness the sketch no longer spreads out the roots, and they grow as its square.
constexpr double kRough = 1.5;
/// Before the sketch is known: from a kernel that a block of pivots nearly exhausts, to one of
/// which no sketch is good.
constexpr double kFewRounds = 4, kManyRounds = 16;
/// A direct preconditioner takes this many, or the sketch's over this plus the roughness.
constexpr double kDirectRounds = 8, kDirectGain = 1.5;
/// Pivots come in steps, and the last twentieth of a sketch is not worth a further one.
constexpr double kNearly = 0.95;
/// Convergence speeds up as the subspaces grow.
constexpr double kAcceleration = 0.85;
/// A plateau at the start may last so many rounds.
constexpr double kLeastPatience = 30, kMostPatience = 100;
/// Between restarts a subspace is this full.
constexpr double kMeanFill = 0.7;
/// In blocks for two views that the direct solvers do not serve: the rows under which factors of
/// full rank win, and the further ones under a flat spectrum. The RKHS penalty has no K^2 to form.
constexpr double kFewRows = 12, kFewRowsRkhs = 15, kFewRowsIfFlat = 32;
/// The vectors that Lanczos's method takes on an inverse: at least, and for each pair.
constexpr double kLeastVectors = 56, kVectorsPerPair = 3.4;

double cube(double value) { return value * value * value; }

}  // namespace

Index block_size(Index count) { return whole_panels(count + 3 + count / 16); }

/// Measured on term counts. The rounds cannot be foreseen, so it errs towards factorising.
bool products_pay(Index size, Index count) { return size > 4000 + 100 * count; }

/// The factorisations take about 3 size^3 operations. For each vector, an entry of a sparse matrix
/// takes as long as 20 of them, and a row as 500.
double products_in_time_of(Index size, Index block, Index entries, Index rows) {
  return 3 * std::pow(real(size), 3) / (real(block) * real(20 * entries + 500 * rows));
}

/// With no shift to spread the roots out, more spare ones pay.
Index products_block(Index count) { return whole_panels(count + kPanel + count / 8); }

SubspaceLimits lean_subspace_limits(Index block) { return {4 * block, block}; }

/// A larger subspace converges in fewer rounds, but with few rows its own eigenproblem costs more
/// than those. That of several views is one of all their subspaces together.
SubspaceLimits subspace_limits(Index rows, Index views, Index block) {
  if (views > 2) return lean_subspace_limits(block);
  const Index most = std::max(6 * block, std::min<Index>(rows / 10, 224));
  return {most, (most > 6 * block ? 3 : 2) * block};
}

Index lanczos_vectors(Index count) {
  return static_cast<Index>(kLeastVectors + kVectorsPerPair * real(count));
}

/// A wider block takes more vectors, but reads matrices that are beyond the cache less often.
Index lanczos_width(Index rows, Index count) {
  return rows > 2000 && count > 24 ? 2 * kPanel : kPanel;
}

bool lanczos_pays(Index size, Index count) {
  return largest_lanczos_basis(size) >= 2 * lanczos_vectors(count);
}

/// By then its solves have cost about a third of a reduction to tridiagonal form.
Index largest_lanczos_basis(Index size) { return size / 3; }

/// It takes two to three times the vectors or, on a flat spectrum, too many.
Index plain_lanczos_basis(Index size, Index count) {
  const Index most = std::min(4 * lanczos_vectors(count), largest_lanczos_basis(size));
  return size >= 2000 && most >= 3 * lanczos_vectors(count) ? most : 0;
}

/// With fewer columns, reading the rows takes longer than multiplying them.
bool single_precision_pays(Index rows, Index cols) {
  return cols >= 128 && rows >= std::max<Index>(cols, 2000);
}

/// Pivots evaluate each value about three times, and at least a few blocks of them are taken.
bool tabulating_pays(Index rows, Index cols, Index count) {
  return cols >= 128 && rows <= 4 * cols &&
         (rows <= 512 || rows <= std::min<Index>(cols, 1500) || rows <= 4 * count);
}

double factor_route_cost(Index rows, Index views, double rank) {
  const double m = real(views);
  return real(rows) * rank * rank * m * (rate::kPivoting + m * rate::kMoments) +
         (views == 2 ? rate::kDensePair * cube(rank) : rate::kDenseJoint * cube(m * rank));
}

/// At 4,000 rows it only breaks even.
bool rounding_pays(Index rows) { return rows >= 6000; }

double gram_cost(Index rows, Index cols) {
  return real(rows) * real(rows) * (rate::kGram + real(cols));
}

void Iteration::add(const SketchedOperator::Work& work, Index rank, double own_roughness) {
  grams += work.products > 0;
  products += work.products;
  squares += work.squares;
  sketch_rank += rank;
  roughness = std::max(roughness, own_roughness);
  recomputation += real(work.products) * (1 - work.storage.held) * gram_cost(rows, work.cols);
  rounded = rounded || work.storage.rounded;
}

double Iteration::likely_rounds() const {
  return (kLeastRounds + kRoundsPerRoughness * roughness * std::max(roughness / kRough, 1.0)) /
         std::cbrt(real(block) / real(block_size(count)));
}

double Iteration::round(bool direct) const {
  const double n = real(rows), m = real(views), b = real(block);
  const double size =
      std::min(kMeanFill * real(subspace_limits(rows, views, block).most), b * rounds / 2);
  const double gram_products = rate::kGramProduct * real(products) * n;
  const double solves = pair ? 1 : 1 + 2 * real(grams);
  const double preconditioner =
      direct ? gram_products + rate::kSolve * solves * n : rate::kSketch * real(sketch_rank);
  return n * b * (gram_products + preconditioner + rate::kSubspace * m * size) + rate::kRound * m +
         (direct ? 2 : 1) * recomputation +
         (views == 2 ? rate::kRitzPair * cube(size) : rate::kRitzJoint * cube(m * size));
}

double Iteration::direct_setup() const {
  return cube(real(rows)) * (rate::kCholesky + rate::kSquare * real(squares) +
                             (pair ? 0 : (rate::kCholesky + rate::kInverse) * real(grams)));
}

/// The last of nearly all pairs have roots that are lost in the rounding of mu.
double Iteration::smoothers() const {
  if (!pair || 4 * count > 3 * rows) return HUGE_VAL;
  return 2 * rate::kRound + real(rows) * real(rows) *
                                (real(rows) * (rate::kSmoothers + rate::kSquare * real(squares)) +
                                 rate::kSmoothersPair * real(count));
}

double Iteration::inverse_iteration() const {
  if (lanczos_vectors(count) > rows) return HUGE_VAL;
  const double n = real(rows), m = real(views),
               vectors = real(lanczos_vectors(count)) * (pair ? 1 : 1.5);
  const double inverse = pair ? rate::kSolve + rate::kGramProduct * real(std::min<Index>(grams, 2))
                              : rate::kSolve * (1 + 2 * real(grams));
  // A step multiplies by the cheaper view's Gram matrix, which for K^2 is held whole.
  const double steps = products > grams ? 0 : vectors / real(lanczos_width(rows, count));
  return rate::kRound * m * vectors / 32 + steps * recomputation / 2 +
         vectors * n * (inverse * n + rate::kBasis * (pair ? 1 : m) * vectors) +
         rate::kRitzLooks * cube(vectors);
}

double Iteration::by_direct_system() const {
  return inverts ? direct_solve() : direct_setup() + kDirectRounds * round(true);
}

bool Iteration::direct_pays(double rounds_to_go) const {
  if (inverts) return rounds_to_go * round(false) > direct_solve();
  // It saves only the rounds that are the sketch's fault.
  const double direct_rounds =
      std::max(rounds_to_go / (kDirectGain + roughness), std::min(rounds_to_go, kDirectRounds)) /
      std::sqrt(std::min(spectral_gap, 1.0));
  return rounds_to_go * round(false) > direct_setup() + direct_rounds * round(true);
}

bool Iteration::should_give_up(double spent, double rounds_to_go, bool direct) const {
  // Where the Gram matrices do not fit, factors of full rank do not either.
  if (recomputation > 0) return false;
  // Small problems get some dozens of rounds.
  const double instead =
      factor_route_cost(rows, views, real(rows)) + 256 * rate::kRound * real(views);
  // A prediction counts once it rests on some work, and not for ever.
  return spent > 4 * instead || (spent > instead / 2 && rounds_to_go * round(direct) > instead);
}

/// Coefficients and variates, of each basis and of the blocks in flight, and the sketches' moments.
double Iteration::doubles() const {
  return 2 * real(views * rows) * real(subspace_limits(rows, views, block).most + 6 * block) +
         4 * std::pow(real(sketch_rank), 2);
}

/// The coefficient penalty keeps half of one K^2 beside the factor.
double Iteration::direct_doubles(bool grid) const {
  const double matrices = !pair ? real(views + 2) : (grid ? 3 : 1) + (products > 2 ? 0.5 : 0);
  return matrices * real(rows) * real(rows);
}

/// The first guess takes about a round.
double Convergence::progress() const {
  if (logs_.empty()) return 0;
  const double rounds = real(count_of(logs_));
  const double to_go = rounds < 3 ? likely_rounds_ - rounds : rounds_to_go();
  return (rounds + 1) / (rounds + 1 + std::max(to_go, 0.5));
}

bool Convergence::has_stalled() const {
  if (real(count_of(logs_)) < std::clamp(likely_rounds_, kLeastPatience, kMostPatience))
    return false;
  const auto later = logs_.begin() + count_of(logs_) / 3;
  return *std::min_element(later, logs_.end()) >
         *std::min_element(logs_.begin(), later) - std::log(10.0);
}

double Convergence::rounds_to_go() const {
  const Index rounds = count_of(logs_), span = std::min<Index>(rounds - 1, 3);
  if (rounds < 3) return likely_rounds_;
  const double rate = std::max((logs_[rounds - 1 - span] - logs_.back()) / real(span), 1e-3);
  // A stall seldom lasts.
  return std::min(kAcceleration * logs_.back() / rate, 8 * real(rounds));
}

Iteration FactorOrGram::iteration(double rounds, Index rank) const {
  Iteration costs{rows, views, count};
  costs.grams = views;
  costs.products = (penalty == Penalty::rkhs ? 1 : 2) * views;
  costs.squares = penalty == Penalty::rkhs ? 0 : views;
  costs.sketch_rank = rank * views;
  costs.pair = views == 2;
  costs.rounds = rounds;
  costs.recomputation = recomputation;
  return costs;
}

double FactorOrGram::by_inverse() const {
  return inverts ? iteration(0, 0).direct_solve() : HUGE_VAL;
}

bool FactorOrGram::needs_no_sketch(bool poor) const {
  const double rank = sketch_rank(), rounds = poor ? kManyRounds : kLeastRounds;
  return by_inverse() < rounds * iteration(rounds, static_cast<Index>(rank)).round(false) +
                            factor_route_cost(rows, views, rank);
}

/// A rank r costs n r^2, and doubling it saves about two rounds, whatever each of those costs.
double FactorOrGram::sketch_rank() const {
  const double products =
      rate::kGramProduct * real(iteration(0, 0).products * block) * real(rows) * real(rows);
  return 2 * real(block) + 3.3 * std::sqrt(real(rows) * (1 + recomputation / products));
}

bool FactorOrGram::is_enough_sketch(double rank, double steepness) const {
  // A sketch that is improving fast is worth more pivots.
  return rank >= kNearly * sketch_rank() * (steepness > 1 ? 2.5 : 1);
}

bool FactorOrGram::prefers_gram(double rank, double likely_rank, double least_rank,
                                std::optional<Index> good_rank) const {
  const double break_even = break_even_rank(good_rank);
  // For two views, has_few_rows() has settled that with more to go by.
  if (views > 2 && break_even >= real(rows)) return false;
  // The pivots so far are paid for: about half of the cost of their rank.
  if (likely_rank <= std::hypot(break_even, std::sqrt(0.5) * rank)) return false;
  // Early estimates are noisy, and a second look costs little.
  return rank > break_even / 3 || least_rank > 1.5 * break_even;
}

double FactorOrGram::break_even_rank(std::optional<Index> good_rank) const {
  // The sooner the sketch is good, the fewer components crowd the wanted ones.
  const double rounds =
      good_rank ? std::clamp(3 + real(*good_rank) / real(2 * block), kFewRounds, kManyRounds)
                : kManyRounds;
  const Index sketched = good_rank.value_or(static_cast<Index>(sketch_rank()));
  const double by_gram = rate::kGram * real(views) * real(rows) * real(rows) +
                         std::min(rounds * iteration(rounds, sketched).round(false), by_inverse());
  double rank = 0;
  for (double step = real(rows); step > 0.5; step /= 2) {
    if (factor_route_cost(rows, views, rank + step) < by_gram) rank += step;
  }
  return rank;
}

bool FactorOrGram::has_few_rows(double slowness) const {
  if (inverts) return views == 2 && break_even_rank({}) >= real(rows);
  const double blocks =
      (penalty == Penalty::rkhs ? kFewRowsRkhs : kFewRows) + kFewRowsIfFlat * slowness;
  return views == 2 && real(rows) < real(block) * blocks;
}

}  // namespace orkcca::detail
