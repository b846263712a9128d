// Measures the rates of the cost model, and rewrites the numbers in the header that it is given.
#include "solver/costs.hpp"

#include <chrono>
#include <deque>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <regex>

#include "features/gram_operator.hpp"
#include "features/pivoted_cholesky.hpp"
#include "linalg/products.hpp"
#include "linalg/triangular.hpp"
#include "solver/direct.hpp"
#include "solver/search_space.hpp"
#include "solver/tolerances.hpp"

using namespace orkcca;
using namespace orkcca::detail;

namespace {

// The sizes at which the routes are closest.
constexpr Index kRows = 3000, kRank = 400, kCount = 10;

double seconds_of(const std::function<void()>& work, int runs = 7) {
  double best = HUGE_VAL;
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(
        best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

/// RBF kernels of noisy mixtures of the same few variables, with their factors.
struct Views {
  Views(Index count, Index rows, Index rank, Workers& workers)
      : links(Links::complete(count)), rank_(rank) {
    for (Index view = 0; view < count; ++view) {
      const RowMatrix x = Random(0).matrix(rows, 4) * Random(view + 1).matrix(4, 8) +
                          Random(view + 9).matrix(rows, 8);
      const ViewKernel kernel = ViewKernel::resolve(
          {KernelType::rbf, 0.08}, Columns::of(x, workers), false, {}, "X", workers);
      kernels.emplace_back(kernel, x, "X", workers);
    }
    factors.resize(count);
    factorize(workers);
    for (const Matrix& factor : factors) own.push_back(self_product(factor.transpose(), workers));
    for (const auto& link : links.all())
      cross.push_back(product(factors[link.a].transpose(), factors[link.b], workers));
    moments.emplace(links, own, cross, ByView<Penalty>(count, Penalty::rkhs), workers);
    for (Index view = 0; view < count; ++view)
      operators.push_back(&sketches.emplace_back(factors[view], *moments, view));
  }

  void factorize(Workers& workers) {
    workers.views(links.views(), true, [&](Index view) {
      PivotedCholesky cholesky(kernels[view], Adjustment(kernels[view].size()), 0, workers);
      while (cholesky.rank() < rank_) {
        cholesky.grow(
            std::min(std::clamp<Index>(cholesky.rank() / 2, 48, 128), rank_ - cholesky.rank()), 0,
            workers);
      }
      Adjustment(kernels[view].size()).center(factors[view] = cholesky.release());
    });
  }

  ByView<double> penalties() const { return ByView<double>(links.views(), 3.0); }
  Eigenproblem problem() const { return {links, &*moments, operators, kCount}; }

  /// The mean over both penalties.
  double dense_seconds(Workers& workers) const {
    return seconds_of([&] {
             for (const Penalty penalty : {Penalty::rkhs, Penalty::coefficients}) {
               const FactorMoments mixed(links, own, cross, ByView<Penalty>(links.views(), penalty),
                                         workers);
               choose_solver({links, &mixed, {}, kCount})->solve(penalties(), workers);
             }
           }) /
           2;
  }

  double ritz_seconds(Index size, Workers& workers) const {
    const std::vector<Matrix> blocks(links.all().size(), Random(0).matrix(size, size) / real(size));
    return seconds_of([&] {
      leading_eigenvectors(links, blocks, block_size(kCount), tolerance::kResidual, workers);
    });
  }

  /// A round from subspaces of so many blocks, but for its products and its preconditioner.
  double round_seconds(Index blocks, Workers& workers) const {
    const auto random_block = [&](Index seed) {
      return collect(links.views(), [&](Index view) {
        const Matrix a = Random(seed, view).matrix(rank_, block_size(kCount));
        return Directions{a, operators[view]->apply(a, workers)};
      });
    };
    const Eigenproblem posed = problem();
    SearchSpace space(posed, penalties(), workers);
    for (Index i = 0; i < blocks; ++i) space.extend(random_block(i));
    const ByView<Directions> more = random_block(blocks);
    std::deque<SearchSpace> copies(7, space);
    auto next = copies.begin();
    return seconds_of([&] { next++->extend(more); }, 7);
  }

  Links links;
  std::deque<TrainingKernel> kernels;
  ByView<Matrix> factors, own;
  std::vector<Matrix> cross;
  std::optional<FactorMoments> moments;
  std::deque<FactorOperator> sketches;
  ByView<const SketchedOperator*> operators;

 private:
  Index rank_;
};

/// The seconds of each step over its count.
std::map<std::string, double> measure(Workers& workers) {
  std::map<std::string, double> rates;
  const Index block = block_size(kCount), size = 9 * block, joint_size = 4 * block;
  const double n = kRows, r = kRank, b = real(block), s = real(size);
  Views pair(2, kRows, kRank, workers), three(3, kRows, kRank, workers);
  rates["kPivoting"] = seconds_of([&] { pair.factorize(workers); }) / (2 * n * r * r);
  rates["kMoments"] =
      seconds_of([&] { product(pair.factors[0].transpose(), pair.factors[1], workers); }) /
      (2 * n * r * r);
  rates["kDensePair"] = pair.dense_seconds(workers) / std::pow(r, 3);
  rates["kDenseJoint"] = three.dense_seconds(workers) / std::pow(3 * r, 3);

  const double ritz = pair.ritz_seconds(size, workers);
  rates["kRitzPair"] = ritz / std::pow(s, 3);
  rates["kRitzJoint"] = three.ritz_seconds(joint_size, workers) / std::pow(real(3 * joint_size), 3);
  rates["kRound"] = Views(2, 100, 64, workers).round_seconds(1, workers) / 2;
  rates["kSubspace"] = (pair.round_seconds(size / block - 1, workers) - ritz) / (2 * n * b * s);

  constexpr Remainder kRest{1.0 / kRows, 1.0 / kRows};
  std::deque<GramOperator> grams;
  rates["kGram"] =
      seconds_of([&] {
        grams.clear();
        for (const Index view : {0, 1}) {
          grams.emplace_back(pair.kernels[view], Adjustment(kRows), Penalty::coefficients,
                             pair.sketches[view], kRest, TileStorage{}, workers);
        }
      }) /
      (2 * n * n);
  const Matrix thin = Random(0).matrix(kRows, block);
  rates["kGramProduct"] = seconds_of([&] {
                            for (const GramOperator& gram : grams) gram.apply(thin, workers);
                          }) /
                          (2 * n * n * b);
  const FactorMoments mixed(pair.links, pair.own, pair.cross,
                            {Penalty::coefficients, Penalty::coefficients}, workers);
  const FactorOperator sketch(pair.factors[0], mixed, 0);
  const GramOperator gram(pair.kernels[0], Adjustment(kRows), Penalty::coefficients, sketch, kRest,
                          TileStorage{}, workers);
  const Eigenproblem sketched{pair.links, &mixed, {&gram, &gram}, kCount};
  const Preconditioner precondition = sketch_preconditioner(sketched, pair.penalties(), workers);
  rates["kSketch"] = seconds_of([&] { precondition({thin, thin}); }) / (2 * n * b * r);

  Matrix sum = Matrix::Identity(kRows, kRows);
  rates["kSquare"] = seconds_of([&] { gram.add_square(1e-4, sum, workers); }, 3) / std::pow(n, 3);
  std::optional<Inverse> inverse;
  rates["kCholesky"] =
      seconds_of([&] { inverse = Inverse::of(copy_of(sum, workers), workers); }, 3) /
      std::pow(n, 3);
  rates["kInverse"] =
      seconds_of(
          [&] {
            add_self_product(1, inverse_of_lower(inverse->factor(), workers).transpose(), sum,
                             workers);
          },
          3) /
      std::pow(n, 3);
  rates["kSolve"] = seconds_of([&] { (*inverse)(thin); }) / (n * n * b);

  // Lanczos's own steps, on an operator that costs nothing.
  const Vector values = Vector::LinSpaced(kRows, 0, 1);
  const Pencil diagonal{
      kRows, [](const Matrix& w) { return w; },
      symmetric_step([&](const Matrix& z) -> Matrix { return values.asDiagonal() * z; }, workers)};
  std::optional<Lanczos> lanczos;
  rates["kBasis"] =
      seconds_of([&] { lanczos.emplace(diagonal, kPanel, kRows, workers).grow_to(kRank); }) /
      (n * r * r);
  rates["kRitzLooks"] = 2 * seconds_of([&] { lanczos->solve(kRank / 4); }) / std::pow(r, 3);

  const Views small(2, 2 * kRank, kRank, workers);
  std::deque<GramOperator> duals;
  for (const Index view : {0, 1}) {
    duals.emplace_back(small.kernels[view], Adjustment(2 * kRank), Penalty::rkhs,
                       small.sketches[view], kRest, TileStorage{}, workers);
  }
  const auto smoothers_seconds = [&](Index count) {
    return seconds_of([&] {
      by_smoothers({small.links, &*small.moments, {&duals[0], &duals[1]}, count}, {0.1, 0.1},
                   workers)
          .value();
    });
  };
  const double one_pair = smoothers_seconds(1);
  rates["kSmoothers"] = one_pair / std::pow(2 * r, 3);
  rates["kSmoothersPair"] = (smoothers_seconds(kRank / 2) - one_pair) / (2 * r * r * r);
  return rates;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) {
    std::cerr << "usage: costs src/solver/rates.hpp\n";
    return 2;
  }
  const Run run;
  Workers workers(run);
  const Matrix square = Random(0).matrix(2000, 2000);
  const double peak = 2 * std::pow(2000, 3) / seconds_of([&] { product(square, square, workers); });
  std::cout << workers.threads() << " threads, " << peak / 1e9 << " GFLOP/s\n";

  std::string header = text(std::ifstream(arguments[1]).rdbuf());
  for (const auto& [name, seconds] : measure(workers)) {
    const std::regex definition(" " + name + " = [^;]*;");
    require(std::regex_search(header, definition), arguments[1], " has no ", name);
    const double rounded = std::stod(text(std::setprecision(2), seconds * peak));
    const std::string measured = text(" ", name, " = ", rounded, ";");
    header = std::regex_replace(header, definition, measured);
    std::cout << measured << '\n';
  }
  return (std::ofstream(arguments[1]) << header).flush() ? 0 : 1;
}
