// For unrelated views the two smoothers are in random relative position, and free probability gives
// the largest eigenvalue of their product: mu = min over w > 0 of Ex(w) Ey(w) w / (1 + w), where
// E(w) solves mean(p / (E - p)) = w over a smoother's eigenvalues p.
#include "fit/chance.hpp"

namespace orkcca::detail {
namespace {

double edge(const Vector& eigenvalues, double w, Index rows) {
  // Newton's method on the reciprocal, which is concave: from below it cannot overshoot.
  const double target = w * real(rows - 1);
  double e = eigenvalues.maxCoeff() * (1 + 1 / target);
  for (int step = 0; step < 20; ++step) {
    const Eigen::ArrayXd gaps = e - eigenvalues.array(), ratios = eigenvalues.array() / gaps;
    const double sum = ratios.sum(), change = (sum / target - 1) * sum / (ratios / gaps).sum();
    e += change;
    if (change < 1e-12 * e) break;
  }
  return e;
}

/// The share of a' B a that is the variate's variance, and not penalty.
double variance_share(const Vector& eigenvalues, double e) {
  const Eigen::ArrayXd weights = eigenvalues.array() / (e - eigenvalues.array()).square();
  return (weights * eigenvalues.array()).sum() / weights.sum();
}

}  // namespace

double correlation_of_unrelated(const Vector& smoother_x, const Vector& smoother_y, Index rows) {
  double mu = HUGE_VAL, correlation = 1;
  for (double w = 0.01; w < 1e4; w *= 1.2) {
    const double x = edge(smoother_x, w, rows), y = edge(smoother_y, w, rows);
    if (x * y * w / (1 + w) > mu) break;
    mu = x * y * w / (1 + w);
    correlation = std::sqrt(mu / variance_share(smoother_x, x) / variance_share(smoother_y, y));
  }
  return std::min(correlation, 1.0);
}

}  // namespace orkcca::detail
