#include "solver/pairs.hpp"

#include "base/check.hpp"
#include "base/random.hpp"
#include "linalg/products.hpp"
#include "linalg/qr.hpp"
#include "linalg/spectral.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// The unit vector along `v` that is orthogonal to the orthonormal `earlier`; any such vector if
/// nothing of `v` is left.
Vector orthonormal_to(const Matrix& earlier, Vector v) {
  for (Random random(earlier.cols());;) {
    for (int pass = 0; pass < 3 && length(v) > 0; ++pass) {
      v /= length(v);
      for (Index j = 0; j < earlier.cols(); ++j) v -= v.dot(earlier.col(j)) * earlier.col(j);
      if (v.norm() > 0.5) return v.normalized();
    }
    v = random.matrix(v.size(), 1);
  }
}

Pairs deflated_pairs(Matrix cross, Index count, const PerView<Metric>& metrics, Workers& workers) {
  Pairs pairs{Vector(count), {Matrix(cross.rows(), count), Matrix(cross.cols(), count)}};
  PerView<Matrix> barred{Matrix(cross.rows(), 0), Matrix(cross.cols(), 0)};
  for (Index j = 0; j < count; ++j) {
    const double size = std::max(cross.cwiseAbs().maxCoeff(), 1e-300);
    const auto to_y = [&](const Vector& a) -> Vector { return cross.transpose() * a / size; };
    const auto back = [&](const Vector& a) -> Vector { return cross * to_y(a) / size; };
    const Vector a = orthonormal_to(
        barred.x, largest_eigenpair(cross.rows(), back, 1e-14, cross.rows(), workers).vectors);
    const Vector b = orthonormal_to(barred.y, to_y(a));
    pairs.directions.x.col(j) = a;
    pairs.directions.y.col(j) = b;
    pairs.roots[j] = std::clamp(size * to_y(a).dot(b), 0.0, j > 0 ? pairs.roots[j - 1] : HUGE_VAL);
    if (j + 1 == count) break;
    for (const int view : kViews) {
      const Vector bar = orthonormal_to(barred[view], metrics[view](pairs.directions[view].col(j)));
      append_columns(barred[view], bar);
      const Out side = view == 0 ? Out(cross) : Out(cross.transpose());
      add_product(-1, bar, product(bar.transpose(), side, workers), side, workers);
    }
  }
  return pairs;
}

}  // namespace

Pairs whitened_pairs(const Matrix& cross, Index count, const PerView<Metric>* metrics,
                     Workers& workers) {
  if (metrics) return deflated_pairs(cross, count, *metrics, workers);
  SingularTriplets top = largest_singular(cross, count, workers);
  return {std::move(top.values), std::move(top.vectors)};
}

Pairs Whitened::solve(Index count, bool orthogonal, Workers& workers) const {
  // a = inverse(L)' z, so a'a is z' inverse(L) inverse(L)' z. Only its direction matters.
  const auto metric = [&](int view) -> Metric {
    return [&, view](Vector z) {
      solve_triangular(lower[view].transpose(), z, workers);
      z /= length(z);
      solve_triangular(lower[view], z, workers);
      return z;
    };
  };
  const PerView<Metric> metrics{metric(0), metric(1)};
  Pairs pairs = whitened_pairs(cross, count, orthogonal ? &metrics : nullptr, workers);
  for (const int view : kViews) {
    Matrix& directions = pairs.directions[view];
    solve_triangular(lower[view].transpose(), directions, workers);
    directions = directions * inverse_or_zero(column_norms(directions)).asDiagonal();
    if (orthogonal) directions = Qr(directions, workers).thin_q(workers);
  }
  return pairs;
}

FeatureMoments::FeatureMoments(PerView<Matrix> own, Matrix cross, Penalty penalty, Workers& workers)
    : own_(std::move(own)), cross_(std::move(cross)) {
  if (penalty == Penalty::rkhs) return;
  workers.views(cross_.size() < 400 * 400, [&](int view) {
    mixing_[view] = semidefinite_cholesky(own_[view], workers);
    own_[view] = self_product(self_product(mixing_[view].transpose(), workers), workers);
  });
  cross_ = product(product(mixing_.x.transpose(), cross_, workers), mixing_.y, workers);
}

Matrix FeatureMoments::on_factor(int view, const Matrix& directions, Workers& workers) const {
  return mixing_[view].size() > 0 ? product(mixing_[view], directions, workers) : directions;
}

Whitened FeatureMoments::whiten(const PerView<double>& penalties, Workers& workers) const {
  Whitened problem{{}, cross_};
  workers.views(cross_.size() < 400 * 400, [&](int view) {
    Matrix penalized = own_[view];
    penalized.diagonal().array() += penalties[view];
    problem.lower[view] = semidefinite_cholesky(penalized, workers);
  });
  detail::whiten(problem.lower.x, problem.cross, problem.lower.y, workers);
  return problem;
}

}  // namespace orkcca::detail
