#include "solver/feature_space.hpp"

#include "base/check.hpp"
#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

constexpr double kSign[] = {1, -1};

/// The lower triangle of sum += weight F F*.
void add_square(const FeatureSpace& space, double weight, Matrix& sum, Workers& workers) {
  const Index n = space.rows();
  if (!space.gram) {
    const Index rank = space.factor->cols();
    return add_self_product(weight, space.variates(Matrix::Identity(rank, rank), workers), sum,
                            workers);
  }
  for (Index first = 0; first < n; first += SymmetricTiles::kSide) {
    workers.report("direct route: factorising", real(first) / real(n));
    const Matrix strip = space.gram->strip(first, workers);
    if (space.dual) {
      sum.block(first, first, n - first, strip.cols()) += weight * strip.bottomRows(n - first);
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
    const double level = space.gram ? space.left_out / real(space.rows()) : 0;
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
      part(within, view) = space.gram ? product(space.factor->transpose(), r[view], workers) : r[view];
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
                                     const PerView<double>& penalties, PerView<Matrix>* squares,
                                     Workers& workers) {
  const Index n = spaces.x.rows();
  // Pages of the upper triangle that are never touched take no memory.
  const auto lower = std::make_shared<Matrix>();
  const auto zero_lower = [&](Matrix& matrix) {
    matrix.resize(n, n);
    workers.ranges(n, SymmetricTiles::kSide, [&](Index first, Index count) {
      matrix.block(first, first, n - first, count).setZero();
    });
  };
  zero_lower(*lower);
  lower->diagonal().setOnes();
  for (const int view : kViews) {
    if (!squares || spaces[view].dual) {
      add_square(spaces[view], 1 / penalties[view], *lower, workers);
      continue;
    }
    Matrix& square = (*squares)[view];
    if (square.size() == 0) {
      zero_lower(square);
      add_square(spaces[view], 1, square, workers);
    }
    lower->triangularView<Eigen::Lower>() += square / penalties[view];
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
