#include "solver/davidson.hpp"

#include <cstdio>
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
constexpr double kTolerance = 5e-7;
/// Pairs closer than this share of the first root are not told apart any further.
constexpr double kLeastGap = 3e-4;

Index largest_subspace(Index block) { return std::max<Index>(6 * block, 160); }

Vector column_dots(const Matrix& a, const Matrix& b) { return a.cwiseProduct(b).colwise().sum(); }

}  // namespace

/// The state of one solve.
class Davidson::Search {
 public:
  Search(const Davidson& problem, const PerView<double>& penalties, Workers& workers)
      : problem_(problem),
        penalties_(penalties),
        workers_(workers),
        subspaces_{{problem.spaces_.x, penalties.x}, {problem.spaces_.y, penalties.y}} {}

  Index size() const { return std::min(subspaces_.x.size(), subspaces_.y.size()); }

  /// Extends the subspaces and solves the problem in them.
  void extend(PerView<Directions> more) {
    const Index block = block_size(problem_.count_);
    if (std::max(subspaces_.x.size(), subspaces_.y.size()) + block > largest_subspace(block)) {
      restart(2 * block);
    }
    workers_.views(true, [&](int view) { subspaces_[view].extend(std::move(more[view]), workers_); });
    const Matrix &u = subspaces_.x.basis().variates, &v = subspaces_.y.basis().variates;
    const Index rows = cross_.rows(), cols = cross_.cols();
    cross_.conservativeResize(u.cols(), v.cols());
    cross_.rightCols(v.cols() - cols) = product(u.transpose(), v.rightCols(v.cols() - cols), workers_);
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
  }

  /// The preconditioned residuals of the pairs from `first` on, and those pairs' errors in units of
  /// the tolerance.
  PerView<Directions> corrections(Index first, const Preconditioner& precondition, Vector& errors) {
    const Index count = small_.roots.size() - first;
    PerView<Matrix> residuals;
    for (const int view : kViews) residuals[view] = residual(view, first, count);
    PerView<Matrix> steps = precondition(residuals);
    PerView<Directions> result;
    Vector energy = Vector::Zero(count);
    for (const int view : kViews) {
      const FeatureSpace& space = problem_.spaces_[view];
      if (space.gram) steps[view].rowwise() -= steps[view].colwise().mean();
      result[view].variates = space.variates(steps[view], workers_);
      result[view].coefficients = std::move(steps[view]);
      energy += column_dots(residuals[view], subspaces_[view].partner(result[view]));
    }
    // An error e along a pair of root r' leaves an energy of e^2 (r - r')^2 / (1 - r').
    const Vector& roots = small_.roots;
    const Index wanted = problem_.count_;
    for (Index j = first; j < wanted; ++j) {
      const Index rival = problem_.orthogonal_ ? j + 1 : wanted;
      const double beyond = rival < roots.size() ? roots[rival] : 0;
      const double gap = std::max({roots[j] - beyond, kLeastGap * roots[0], 1e-300});
      errors[j] = std::sqrt(std::abs(energy[j - first]) * std::max(1 - beyond, gap)) / gap /
                  (problem_.orthogonal_ ? kTolerance / 30 : kTolerance);
    }
    return result;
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
  /// F*(v - r u) - r s a, less the part that orthogonality to the earlier pairs accounts for.
  Matrix residual(int view, Index first, Index count) const {
    const Directions &own = best_[view], &other = best_[1 - view];
    const auto roots = small_.roots.tail(count).asDiagonal();
    Matrix r = problem_.spaces_[view].adjoint(
        other.variates.rightCols(count) - own.variates.rightCols(count) * roots, workers_);
    r -= penalties_[view] * own.coefficients.rightCols(count) * roots;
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
  PerView<Matrix> earlier_;
  PerView<Directions> best_;
};

Davidson::Davidson(const PerView<FeatureSpace>& spaces, const FeatureMoments& sketch, Index count,
                   bool orthogonal, bool repeated)
    : spaces_(spaces), sketch_(sketch), count_(count), orthogonal_(orthogonal), repeated_(repeated) {}

Index Davidson::block_size(Index count) { return whole_panels(count + 3 + count / 16); }

double Davidson::doubles_for(Index rows, Index count) {
  return 4 * real(rows) * real(largest_subspace(block_size(count)) + 7 * block_size(count));
}

/// The sketches' solution, with some noise so that no pair that they miss is orthogonal to it.
PerView<Directions> Davidson::first_guess(const PerView<double>& penalties, Workers& workers) const {
  const Index count = std::min({block_size(count_), sketch_.cross().rows(), sketch_.cross().cols()});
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
      a.rowwise() -= a.colwise().mean();
    }
    start[view].variates = space.variates(a, workers);
    start[view].coefficients = std::move(a);
  }
  return start;
}

double Davidson::round_cost(bool direct) const {
  const double n = real(spaces_.x.rows()), products = spaces_.x.products() + spaces_.y.products();
  const double thin = 10 * real(largest_subspace(block_size(count_)));
  const double sketch = 3 * real(sketch_.cross().rows() + sketch_.cross().cols());
  return 2 * n * (direct ? (2 * products + 2) * n + thin : products * n + thin + sketch);
}

double Davidson::direct_setup_cost() const {
  double cubes = 0.4;
  for (const int view : kViews) {
    if (spaces_[view].products() == 2 && squares_[view].size() == 0) cubes += repeated_ ? 0.5 : 1;
  }
  return cubes * std::pow(real(spaces_.x.rows()), 3);
}

std::optional<DensePairs> Davidson::solve(const PerView<double>& penalties, Workers& workers) {
  const double n = real(spaces_.x.rows()), block = real(block_size(count_));
  const std::string& forced = workers.forced().route;
  Search search(*this, penalties, workers);
  search.extend(last_ ? *std::move(last_) : first_guess(penalties, workers));
  last_.reset();
  if (search.size() < count_) return std::nullopt;

  Preconditioner precondition = sketch_preconditioner(spaces_, sketch_, penalties, workers);
  bool direct = false, may_go_direct = forced != "iterative";
  const auto go_direct = [&] {
    may_go_direct = false;
    if (!fits_in_memory((repeated_ ? 3 : 1) * n * n)) return;
    Preconditioner exact =
        direct_preconditioner(spaces_, penalties, repeated_ ? &squares_ : nullptr, workers);
    direct = exact != nullptr;
    if (direct) precondition = std::move(exact);
  };
  if (forced == "direct") go_direct();

  Vector errors = Vector::Constant(count_, HUGE_VAL);
  std::vector<double> history;  // The logarithm of the worst error in each round.
  Index first = 0;
  const double budget = std::max(8 * n * n * n, (forced.empty() ? 20 : 300) * block * round_cost(true));
  for (double spent = 0; spent < budget; spent += block * round_cost(direct)) {
    PerView<Directions> steps = search.corrections(first, precondition, errors);
    if (!errors.allFinite()) break;
    history.push_back(std::log(errors.maxCoeff()));
    if (getenv("ORK_TRACE")) fprintf(stderr, "%s%.1f(%ld) ", direct ? "D" : "", history.back() / 2.3, first);
    workers.report(direct ? "direct route" : "iterative route", 1 - history.back() / history[0]);
    if (history.back() <= 0 && first == 0) {
      DensePairs pairs = search.result(direct);
      if (repeated_) last_ = search.bases();
      return pairs;
    }
    // Pairs that have converged are left alone, and checked again at the end.
    first = 0;
    while (history.back() > 0 && errors.segment(first, std::min(kPanel, count_ - first)).maxCoeff() <= 0.5) {
      first += kPanel;
    }
    search.extend(std::move(steps));

    const Index rounds = count_of(history);
    if (may_go_direct && rounds >= 4) {
      const double rate = std::max((history[rounds - 3] - history.back()) / 2, 1e-3);
      const double remaining = std::min(history.back() / rate, 10 * real(rounds));
      if (remaining * block * round_cost(false) > direct_setup_cost() + 6 * block * round_cost(true)) {
        go_direct();
      }
    }
  }
  return std::nullopt;
}

}  // namespace orkcca::detail
