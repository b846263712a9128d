#include "solver/davidson.hpp"

#include "base/check.hpp"
#include "base/memory.hpp"
#include "base/random.hpp"
#include "linalg/panels.hpp"
#include "linalg/products.hpp"
#include "linalg/qr.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// The estimated error allowed in a direction, relative and in the metric B.
constexpr double kTolerance = 1e-6;
/// The same along a grid, where only a mean correlation is taken from each solution.
constexpr double kScoringTolerance = 1e-5;
/// Pairs closer than this share of the first root are not told apart any further.
constexpr double kLeastGap = 3e-4;

/// A larger subspace converges in fewer rounds, but with few rows its own eigenproblem costs more
/// than those.
Index largest_subspace(Index rows, Index block) {
  return std::clamp<Index>(rows / 10, 6 * block, std::max<Index>(6 * block, 224));
}

Vector column_dots(const Matrix& a, const Matrix& b) { return a.cwiseProduct(b).colwise().sum(); }

}  // namespace

/// The state of one solve.
class Davidson::Search {
 public:
  Search(const Davidson& problem, const PerView<double>& penalties, Workers& workers)
      : problem_(problem),
        penalties_(penalties),
        workers_(workers),
        subspaces_{{problem.spaces_.x, penalties.x, workers},
                   {problem.spaces_.y, penalties.y, workers}} {}

  Index size() const { return std::min(subspaces_.x.size(), subspaces_.y.size()); }

  /// Extends the subspaces and solves the problem in them. False if nothing was new.
  bool extend(PerView<Directions> more) {
    best_ = {};  // Makes room.
    const Index block = block_size(problem_.count_);
    const Index most = largest_subspace(problem_.spaces_.x.rows(), block);
    if (std::max(subspaces_.x.size(), subspaces_.y.size()) + block > most) {
      restart((most > 6 * block ? 3 : 2) * block);
    }
    workers_.views(true,
                   [&](int view) { subspaces_[view].extend(std::move(more[view]), workers_); });
    const Matrix &u = subspaces_.x.basis().variates, &v = subspaces_.y.basis().variates;
    const Index rows = cross_.rows(), cols = cross_.cols();
    if (size() < problem_.count_ || (u.cols() == rows && v.cols() == cols)) return false;
    cross_.conservativeResize(u.cols(), v.cols());
    cross_.rightCols(v.cols() - cols) =
        product(u.transpose(), v.rightCols(v.cols() - cols), workers_);
    cross_.bottomLeftCorner(u.cols() - rows, cols) =
        product(u.rightCols(u.cols() - rows).transpose(), v.leftCols(cols), workers_);

    PerView<Metric> metrics;
    for (const int view : kViews) {
      if (!problem_.orthogonal_) break;
      metrics[view] = [metric = subspaces_[view].metric(workers_)](const Vector& z) -> Vector {
        return metric * z;
      };
    }
    earlier_ = std::move(small_.directions);
    small_ = whitened_pairs(cross_, std::min(block, size()),
                            problem_.orthogonal_ ? &metrics : nullptr, workers_);
    workers_.views(true, [&](int view) {
      best_[view] = subspaces_[view].combine(small_.directions[view], workers_);
    });
    return true;
  }

  /// Extends the subspaces by the preconditioned residuals, unless the pairs have converged.
  /// Returns the worst error that they had, in units of the tolerance.
  double improve(const Preconditioner& precondition) {
    // Pairs that have converged are left alone, unless a better one has turned up and moved them.
    if (((small_.roots.head(settled_.size()) - settled_).array().abs() > 1e-9 * small_.roots[0])
            .any()) {
      settled_.resize(0);
    }
    const Index first = settled_.size(), count = small_.roots.size() - first;
    PerView<Matrix> residuals{residual(0, first, count), residual(1, first, count)};
    PerView<Matrix> steps = precondition(residuals);
    PerView<Directions> more;
    Vector energy = Vector::Zero(count);
    for (const int view : kViews) {
      const FeatureSpace& space = problem_.spaces_[view];
      space.purify(steps[view]);
      more[view].coefficients = std::move(steps[view]);
      if (space.dual) more[view].variates = space.variates(more[view].coefficients, workers_);
      energy += column_dots(residuals[view], subspaces_[view].partner(more[view]));
    }
    const Vector errors = errors_of(energy.cwiseAbs().cwiseSqrt(), first);
    if (!errors.allFinite()) return NAN;
    if (errors.maxCoeff() <= 1) return errors.maxCoeff();

    Index done = 0;
    while (done + kPanel < errors.size() && errors.segment(done, kPanel).maxCoeff() <= 1)
      done += kPanel;
    // Under orthogonality, each pair's error is passed on to those after it.
    if (problem_.orthogonal_) done = 0;
    settled_ = small_.roots.head(first + done);
    for (const int view : kViews) {
      const FeatureSpace& space = problem_.spaces_[view];
      residuals[view].resize(0, 0);
      auto& [coefficients, variates] = more[view];
      coefficients = coefficients.rightCols(count - done).eval();
      variates = space.dual ? variates.rightCols(count - done).eval()
                            : space.variates(coefficients, workers_);
    }
    return extend(std::move(more)) ? errors.maxCoeff() : NAN;
  }

  DensePairs result(bool direct) const {
    const Index count = problem_.count_;
    DensePairs pairs{small_.roots.head(count), {}, direct};
    for (const int view : kViews) {
      const Directions& best = best_[view];
      const Vector unit = inverse_or_zero(
          column_dots(best.coefficients, subspaces_[view].partner(best)).head(count).cwiseSqrt());
      pairs.directions[view] = {best.coefficients.leftCols(count) * unit.asDiagonal(),
                                best.variates.leftCols(count) * unit.asDiagonal()};
    }
    return pairs;
  }

  PerView<Directions> bases() const { return {subspaces_.x.basis(), subspaces_.y.basis()}; }

 private:
  /// The errors of the wanted pairs from `first` on, from the square roots of their residuals'
  /// energies. An error e along a pair of root r' leaves e (r - r') / sqrt(1 - r') of that.
  Vector errors_of(const Vector& residuals, Index first) const {
    const Vector& roots = small_.roots;
    const Index last = roots.size() - 1, wanted = problem_.count_;
    const auto error_along = [&](Index j, Index rival) {
      const double root = rival <= last ? roots[rival] : 0;
      const double gap = std::max({roots[j] - root, kLeastGap * roots[0], 1e-300});
      return residuals[j - first] * std::sqrt(std::max(1 - root, gap)) / gap;
    };
    Vector errors(wanted - first);
    for (Index j = first; j < wanted; ++j) {
      double error = error_along(j, std::max(last, wanted));
      // Along the spare pairs, only as far as they are themselves in error.
      for (Index spare = wanted; spare < last; ++spare) {
        error = std::max(error, error_along(j, spare) * std::min(error_along(spare, last), 1.0));
      }
      if (problem_.orthogonal_) error = 30 * error_along(j, j + 1);
      errors[j - first] = error / (problem_.least_penalties_ ? kScoringTolerance : kTolerance);
    }
    return errors;
  }

  /// F*(v - r u) - r s a, less the part that orthogonality to the earlier pairs accounts for.
  Matrix residual(int view, Index first, Index count) const {
    const Directions &own = best_[view], &other = best_[1 - view];
    const auto roots = small_.roots.tail(count).asDiagonal();
    Matrix r = problem_.spaces_[view].adjoint(
        other.variates.rightCols(count) - own.variates.rightCols(count) * roots, workers_);
    r -= penalties_[view] * own.coefficients.rightCols(count) * roots;
    problem_.spaces_[view].purify(r);
    if (!problem_.orthogonal_) return r;
    const Matrix& partner = subspaces_[view].partner(own);
    Matrix along = inverse_or_zero(column_dots(own.coefficients, partner)).asDiagonal() *
                   product(partner.transpose(), r, workers_);
    for (Index j = 0; j < count; ++j) along.col(j).tail(along.rows() - first - j).setZero();
    add_product(-1, own.coefficients, along, r, workers_);
    return r;
  }

  /// Keeps the best directions, and those of the round before, which carry the momentum.
  void restart(Index best) {
    const Pairs leading = whitened_pairs(cross_, std::min(best, size()), nullptr, workers_);
    PerView<Matrix> kept;
    workers_.views(true, [&](int view) {
      Matrix wanted = leading.directions[view];
      if (problem_.orthogonal_) append_columns(wanted, small_.directions[view]);
      earlier_[view].conservativeResizeLike(Matrix::Zero(wanted.rows(), earlier_[view].cols()));
      append_columns(wanted, earlier_[view]);
      kept[view] = Qr(wanted, workers_).thin_q(workers_);
      subspaces_[view].restrict(kept[view], workers_);
      small_.directions[view] = product(kept[view].transpose(), small_.directions[view], workers_);
    });
    cross_ = product(product(kept.x.transpose(), cross_, workers_), kept.y, workers_);
  }

  const Davidson& problem_;
  PerView<double> penalties_;
  Workers& workers_;
  PerView<Subspace> subspaces_;
  Matrix cross_;
  Pairs small_;
  Vector settled_;  ///< The roots of the leading pairs that have converged.
  PerView<Matrix> earlier_;
  PerView<Directions> best_;
};

Davidson::Davidson(const PerView<FeatureSpace>& spaces, const FeatureMoments& sketch, Index count,
                   bool orthogonal, std::optional<PerView<double>> least_penalties)
    : spaces_(spaces),
      sketch_(sketch),
      count_(count),
      orthogonal_(orthogonal),
      least_penalties_(least_penalties) {}

Index Davidson::block_size(Index count) { return whole_panels(count + 3 + count / 16); }

double Davidson::doubles_for(Index rows, Index count) {
  return 4 * real(rows) * real(largest_subspace(rows, block_size(count)) + 7 * block_size(count));
}

/// The sketches' solution, with some noise so that no pair that they miss is orthogonal to it.
PerView<Directions> Davidson::first_guess(const PerView<double>& penalties,
                                          Workers& workers) const {
  const Index count =
      std::min({block_size(count_), sketch_.cross().rows(), sketch_.cross().cols()});
  Pairs guess = sketch_.whiten(penalties, workers).solve(count, false, workers);
  PerView<Directions> start;
  for (const int view : kViews) {
    const FeatureSpace& space = spaces_[view];
    Matrix& a = guess.directions[view];
    if (space.gram) {
      // The shortest coefficients with the same variates under the sketch.
      if (space.dual) {
        solve_cholesky(semidefinite_cholesky(sketch_.own(view), workers), a, workers);
      } else {
        solve_triangular(space.mixing->transpose(), a, workers);
      }
      a = product(*space.factor, a, workers);
      a += Random(view).matrix(a.rows(), count) *
           (column_norms(a) * 0.01 / std::sqrt(real(a.rows()))).asDiagonal();
      space.purify(a);
    }
    start[view].variates = space.variates(a, workers);
    start[view].coefficients = std::move(a);
  }
  return start;
}

double Davidson::round_cost(bool direct) const {
  const double n = real(spaces_.x.rows()), products = spaces_.x.products() + spaces_.y.products();
  const Index block = block_size(count_);
  const double size = 0.7 * real(largest_subspace(spaces_.x.rows(), block));
  const double sketch = real(sketch_.cross().rows() + sketch_.cross().cols());
  // Per direction and row. Thin products run at a fraction of the peak, and count for more.
  const double own = direct ? (2 * products + 2) * n : products * n + 4 * sketch;
  return 2 * n * real(block) * (own + 30 * size) + 20 * size * size * size + 3e7;
}

double Davidson::direct_setup_cost(const PerView<double>& penalties) const {
  double cubes = 0.4;
  for (const int view : kViews) {
    if (spaces_[view].products() < 2 || squares_[view].size() > 0) continue;
    cubes += spaces_[view].squares_roughly(penalties[view]) ? 0.55 : 1;
  }
  return cubes * std::pow(real(spaces_.x.rows()), 3);
}

std::optional<DensePairs> Davidson::solve(const PerView<double>& penalties, Workers& workers) {
  const double n = real(spaces_.x.rows());
  const std::string& forced = workers.forced().route;
  Search search(*this, penalties, workers);
  if (!search.extend(last_ ? *std::move(last_) : first_guess(penalties, workers))) return {};
  last_.reset();

  Preconditioner precondition;
  bool direct = false, may_go_direct = forced != "iterative";
  const double roughness =
      std::max(spaces_.x.roughness(penalties.x), spaces_.y.roughness(penalties.y));
  double rounds_to_go = 7 + 6 * roughness;
  std::vector<double> history;  // The logarithm of the worst error in each round.
  const double whole_cost = (forced.empty() ? 1 : 10) * (20 * n * n * n + 4e9);
  for (double spent = 0; spent < whole_cost; spent += round_cost(direct)) {
    // The exact preconditioner saves only the rounds that are the sketch's fault.
    const double direct_rounds =
        std::max(rounds_to_go / (1.5 + roughness), std::min(rounds_to_go, 8.0));
    if (may_go_direct && (forced == "direct" ||
                          rounds_to_go * round_cost(false) >
                              direct_setup_cost(penalties) + direct_rounds * round_cost(true))) {
      may_go_direct = false;
      if (fits_in_memory((least_penalties_ ? 3 : 1) * n * n, workers)) {
        precondition =
            direct_preconditioner(spaces_, penalties, least_penalties_.value_or(penalties),
                                  least_penalties_ ? &squares_ : nullptr, workers);
        direct = precondition != nullptr;
      }
    }
    if (!precondition) precondition = sketch_preconditioner(spaces_, sketch_, penalties, workers);
    const double error = search.improve(precondition);
    if (std::isnan(error)) break;
    history.push_back(std::log(std::max(error, 1.0)));
    workers.report(direct ? "direct route" : "iterative route",
                   1 - history.back() / (history[0] + 1e-9));
    if (error <= 1) {
      if (least_penalties_) last_ = search.bases();
      return search.result(direct);
    }
    const Index rounds = count_of(history);
    if (rounds >= 3) {
      // Convergence speeds up as the subspaces grow.
      const Index span = std::min<Index>(rounds - 1, 3);
      const double rate =
          std::max((history[rounds - 1 - span] - history.back()) / real(span), 1e-3);
      rounds_to_go = std::min(0.85 * history.back() / rate, 8 * real(rounds));
    }
  }
  return {};
}

}  // namespace orkcca::detail
