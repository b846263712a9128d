#include "linalg/in_place.hpp"

namespace orkcca::detail {

Index gram_schmidt(Eigen::Ref<Matrix> a, Eigen::Ref<Matrix> lower,
                   std::optional<double> negligible) {
  lower.setZero();
  const auto remove = [&](Index unit, Index from) {
    const double along = a.col(unit).dot(a.col(from));
    a.col(from) -= along * a.col(unit);
    lower(from, unit) += along;
  };
  const Index most = std::min(a.rows(), a.cols());
  for (Index j = 0; j < most; ++j) {
    if (Index pivot = 0; negligible) {
      const double longest = a.rightCols(a.cols() - j).colwise().squaredNorm().maxCoeff(&pivot);
      if (longest <= *negligible * *negligible) return j;
      a.col(j).swap(a.col(j + pivot));
      lower.row(j).swap(lower.row(j + pivot));
    }
    // This second round takes what rounding left of the first.
    for (Index earlier = 0; earlier < j; ++earlier) remove(earlier, j);
    lower(j, j) = a.col(j).norm();
    if (lower(j, j) > 0) a.col(j) *= 1 / lower(j, j);
    for (Index later = j + 1; later < a.cols(); ++later) remove(j, later);
  }
  return most;
}

void singular_values(const SideBySide& matrices, Eigen::Ref<RowMatrix> values) {
  using Lanes = Eigen::Array<double, kPanel, 1>;
  // LAPACK's limit. Convergence is quadratic, so under ten sweeps are usual.
  constexpr int kMostSweeps = 30;
  const auto at = [&](Index v, Index t) {
    return Eigen::Map<Lanes>(matrices.data + v * matrices.vector_step + t * matrices.entry_step);
  };
  const auto dot = [&](Index u, Index v) {
    Lanes sum = Lanes::Zero();
    for (Index t = 0; t < matrices.length; ++t) sum += at(u, t) * at(v, t);
    return sum;
  };
  const double rounding = std::pow(real(matrices.length) * kEpsilon, 2);
  bool turned = true;
  for (int sweep = 0; sweep < kMostSweeps && std::exchange(turned, false); ++sweep) {
    for (Index u = 0; u < matrices.count; ++u) {
      for (Index v = u + 1; v < matrices.count; ++v) {
        const Lanes first = dot(u, u), second = dot(v, v), overlap = dot(u, v);
        if ((overlap.square() <= rounding * (first * second).max(rounding)).all()) continue;
        turned = true;
        // The smaller root of t^2 + t gap / overlap = 1.
        const Lanes gap = second - first, side = (gap < 0).select(Lanes::Constant(-2), 2);
        const Lanes tangent =
            side * overlap / (gap.abs() + (gap.square() + 4 * overlap.square() + 1e-300).sqrt());
        const Lanes cosine = (1 + tangent.square()).sqrt().inverse(), sine = cosine * tangent;
        for (Index t = 0; t < matrices.length; ++t) {
          const Lanes before = at(u, t);
          at(u, t) = cosine * before - sine * at(v, t);
          at(v, t) = sine * before + cosine * at(v, t);
        }
      }
    }
  }
  for (Index v = 0; v < matrices.count; ++v) values.col(v) = dot(v, v).sqrt();
}

}  // namespace orkcca::detail
