#include "models/automatic.hpp"

#include "linalg/products.hpp"

namespace orkcca::detail {
namespace {

/// The largest deviation over the lower quartile. Pixels of handwritten digits, which share a unit
/// and must not be standardised, reach 16.
constexpr double kMixedUnits = 100;
/// Full shrinkage would be an infinite penalty. The directions no longer move by here.
constexpr double kMostShrinkage = 0.999;

}  // namespace

bool has_mixed_units(const Vector& deviations) {
  Vector sorted = deviations;
  std::sort(sorted.begin(), sorted.end());
  const Index varying = (sorted.array() > 0).count();
  return varying > 0 && sorted.maxCoeff() > kMixedUnits * sorted.tail(varying)[(varying - 1) / 4];
}

/// Oracle approximating shrinkage: Chen, Wiesel, Eldar and Hero, "Shrinkage algorithms for MMSE
/// covariance estimation", 2010. With t = tr S and t2 = tr S^2, the weight of the target t/p I is
/// (t2 + t^2) / ((n + 1)(t2 - t^2/p)).
double linear_regularization(const Matrix& root, Index rows, Index cols, Workers& workers) {
  const double size = length(column_norms(root)), n = real(rows), p = real(cols);
  const Matrix unit = root / size;
  const double t2 = self_product(unit, workers).squaredNorm();  // In units where t is 1.
  const double shrinkage = (t2 + 1) / std::max((n + 1) * (t2 - 1 / p), (t2 + 1) / kMostShrinkage);
  return shrinkage / (1 - shrinkage) * (size / n) * (size / p);
}

/// The penalty outweighs the data under the eigenvalue c = tr K / (10 sqrt n).
double kernel_regularization(Penalty penalty, double trace, Index rows) {
  const double n = real(rows), c = trace / (10 * std::sqrt(n));
  return (penalty == Penalty::rkhs ? c : c * c) / n;
}

}  // namespace orkcca::detail
