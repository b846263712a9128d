#include "solver/feature_space.hpp"

#include "base/check.hpp"
#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

constexpr double kSign[] = {1, -1};

/// The lower triangle of sum += F F* / penalty.
void add_square(const FeatureSpace& space, double penalty, Matrix& sum, Workers& workers) {
  const double weight = 1 / penalty;
  const Index n = space.rows();
  if (!space.gram) {
    const Index rank = space.factor->cols();
    return add_self_product(weight, space.variates(Matrix::Identity(rank, rank), workers), sum,
                            workers);
  }
  constexpr Index kWidth = 2 * SymmetricTiles::kSide;
  for (Index first = 0; first < n; first += kWidth) {
    workers.report("direct route: factorising", real(first) / real(n));
    const Matrix strip = space.gram->columns(first, std::min(kWidth, n - first), workers);
    if (space.dual) {
      sum.block(first, first, n - first, strip.cols()).triangularView<Eigen::Lower>() +=
          weight * strip.bottomRows(n - first);
    } else if (space.squares_roughly(penalty)) {
      add_self_product(Eigen::MatrixXf((std::sqrt(weight) * strip).cast<float>()), sum, workers);
    } else {
      add_self_product(weight, strip, sum, workers);
    }
  }
}

}  // namespace

Matrix FeatureSpace::variates(const Matrix& directions, Workers& workers) const {
  if (gram) return gram->times(directions, workers);
  return product(*factor, mixing->size() > 0 ? product(*mixing, directions, workers) : directions,
                 workers);
}

Matrix FeatureSpace::adjoint(const Matrix& variates, Workers& workers) const {
  if (gram) return dual ? variates : gram->times(variates, workers);
  const Matrix on_factor = product(factor->transpose(), variates, workers);
  return mixing->size() > 0 ? product(mixing->transpose(), on_factor, workers) : on_factor;
}

double FeatureSpace::roughness(double penalty) const {
  if (!gram) return 0;
  const double level = left_out / real(rows());
  const double largest =
      3 * std::max(spectrum.tail(ceil_div(spectrum.size(), 8)).mean() - level, 0.0);
  return dual ? std::sqrt(largest / (penalty + level))
              : largest / std::sqrt(penalty + level * level);
}

void FeatureSpace::purify(Matrix& directions) const {
  if (!gram) return;
  directions.rowwise() -= directions.colwise().mean();
  if (twins.empty()) return;
  Vector counts = Vector::Zero(rows());
  for (const Index first : twins) ++counts[first];
  for (Index j = 0; j < directions.cols(); ++j) {
    Vector sums = Vector::Zero(rows());
    for (Index i = 0; i < rows(); ++i) sums[twins[i]] += directions(i, j);
    for (Index i = 0; i < rows(); ++i) directions(i, j) = sums[twins[i]] / counts[twins[i]];
  }
}

Preconditioner sketch_preconditioner(const PerView<FeatureSpace>& spaces,
                                     const FeatureMoments& sketch, const PerView<double>& penalties,
                                     Workers& workers) {
  const PerView<Index> rank{sketch.own(0).rows(), sketch.own(1).rows()}, first{0, rank.x};
  // What the sketch leaves out acts much like more penalty.
  PerView<double> raised = penalties;
  Matrix system(rank.x + rank.y, rank.x + rank.y);
  system.bottomLeftCorner(rank.y, rank.x) = -sketch.cross().transpose();
  for (const int view : kViews) {
    const FeatureSpace& space = spaces[view];
    const double level = space.gram ? 4 * space.left_out / real(space.rows()) : 0;
    raised[view] += space.dual ? level : level * level;
    system.block(first[view], first[view], rank[view], rank[view]) = sketch.own(view);
    system.diagonal().segment(first[view], rank[view]).array() += raised[view];
  }
  return [=, &workers, lower = semidefinite_cholesky(system, workers)](const PerView<Matrix>& r) {
    // The sketch of K is Z V', with V = L for the RKHS penalty and otherwise the orthonormal
    // L inverse(C)'. Within V the system is the small one; outside it, only the penalty is left.
    Matrix within(lower.rows(), r.x.cols());
    const auto part = [&](Matrix& stacked, int view) {
      return stacked.middleRows(first[view], rank[view]);
    };
    workers.views(true, [&](int view) {
      const FeatureSpace& space = spaces[view];
      part(within, view) =
          space.gram ? product(space.factor->transpose(), r[view], workers) : r[view];
      if (space.gram && !space.dual) solve_triangular(*space.mixing, part(within, view), workers);
    });
    Matrix solved = within;
    solve_cholesky(lower, solved, workers);
    PerView<Matrix> t;
    workers.views(true, [&](int view) {
      const FeatureSpace& space = spaces[view];
      t[view] = part(solved, view);
      if (space.gram && !space.dual) {
        t[view] -= part(within, view) / raised[view];
        solve_triangular(space.mixing->transpose(), t[view], workers);
        t[view] = product(*space.factor, t[view], workers) + r[view] / raised[view];
      } else if (spaces.x.dual || spaces.y.dual) {
        t[view] = product(*space.factor, t[view], workers);
      }
    });
    if (!spaces.x.dual && !spaces.y.dual) return t;
    const Matrix mismatch = t.x - t.y;
    for (const int view : kViews) {
      t[view] = part(solved, view);
      if (spaces[view].dual) t[view] = (r[view] - kSign[view] * mismatch) / raised[view];
    }
    return t;
  };
}

Preconditioner direct_preconditioner(const PerView<FeatureSpace>& spaces,
                                     const PerView<double>& penalties,
                                     const PerView<double>& least_penalties,
                                     PerView<Matrix>* squares, Workers& workers) {
  const Index n = spaces.x.rows();
  // Pages of the upper triangle that are never touched take no memory.
  const auto lower = std::make_shared<Matrix>();
  const auto zero_lower = [&](Matrix& matrix) {
    matrix.resize(n, n);
    workers.ranges(n, 16, [&](Index first, Index count) {
      matrix.block(first, first, n - first, count).setZero();
    });
  };
  zero_lower(*lower);
  lower->diagonal().setOnes();
  for (const int view : kViews) {
    if (!squares || spaces[view].dual) {
      add_square(spaces[view], penalties[view], *lower, workers);
      continue;
    }
    Matrix& square = (*squares)[view];
    if (square.size() == 0) {
      zero_lower(square);
      add_square(spaces[view], least_penalties[view], square, workers);
    }
    lower->triangularView<Eigen::Lower>() += square * (least_penalties[view] / penalties[view]);
  }
  if (!cholesky(*lower, workers)) return {};
  return [=, &workers](const PerView<Matrix>& r) {
    Matrix mismatch = spaces.x.variates(r.x, workers) / penalties.x -
                      spaces.y.variates(r.y, workers) / penalties.y;
    solve_cholesky(*lower, mismatch, workers);
    PerView<Matrix> t;
    for (const int view : kViews) {
      t[view] = (r[view] - kSign[view] * spaces[view].adjoint(mismatch, workers)) / penalties[view];
    }
    return t;
  };
}

}  // namespace orkcca::detail
