#include "fit/automatic.hpp"

namespace orkcca::detail {
namespace {

/// The largest deviation over the lower quartile. Pixels of handwritten digits, which share a unit
/// and must not be standardised, reach 16.
constexpr double kMixedUnits = 100;
/// Full shrinkage would be an infinite penalty. The directions no longer move by here.
constexpr double kMostShrinkage = 0.999;
/// Among three views or more the penalty also sets a view's weight. Uncorrelated columns of equal
/// variance are shrunk fully, and would hardly count. This leaves them half of their correlation,
/// and in simulations of weak links cost at most 0.01 on held-out rows.
constexpr double kMostShrinkageAmongRivals = 0.75;

/// Oracle approximating shrinkage: Chen, Wiesel, Eldar and Hero, "Shrinkage algorithms for MMSE
/// covariance estimation", 2010. With t = tr S and t2 = tr S^2, the weight of the target t/p I is
/// (t2 + t^2) / ((n + 1)(t2 - t^2/p)). Here t2 comes in units where t is 1.
double shrinkage_regularization(double t2, double trace, double n, double p, double most) {
  const double shrinkage = (t2 + 1) / std::max((n + 1) * (t2 - 1 / p), (t2 + 1) / most);
  return shrinkage / (1 - shrinkage) * trace / (n * p);
}

}  // namespace

bool has_mixed_units(const Vector& deviations) {
  // Whether the lower quartile of those that vary is under this.
  const double small = deviations.maxCoeff() / kMixedUnits;
  const Index varying = (deviations.array() > 0).count();
  return (deviations.array() > 0 && deviations.array() < small).count() > (varying - 1) / 4;
}

/// The penalty outweighs the data under the eigenvalue c = tr K / (10 sqrt n).
double kernel_regularization(Penalty penalty, double trace, double n) {
  const double c = trace / (10 * std::sqrt(n));
  return (penalty == Penalty::rkhs ? c : c * c) / n;
}

double regularization_for(const ViewSettings& view, const Matrix& products, double trace,
                          const Vector& deviations, const Adjustment& adjustment) {
  const auto concentration = [&] { return (products / trace).squaredNorm(); };
  return regularization_for(view, std::function<double()>(concentration), trace, deviations,
                            adjustment);
}

double regularization_for(const ViewSettings& view, const std::function<double()>& concentration,
                          double trace, const Vector& deviations, const Adjustment& adjustment) {
  if (view.regularization) return *view.regularization;
  const double chosen =
      view.is_kernel
          ? kernel_regularization(view.penalty, trace, adjustment.total_weight())
          : shrinkage_regularization(concentration(), trace, adjustment.total_weight(),
                                     real((deviations.array() > 0).count()),
                                     view.has_rivals ? kMostShrinkageAmongRivals : kMostShrinkage);
  require(view.kernel || (chosen > 1e-280 && chosen < 1e280), "the variances of ", view.label,
          " are beyond the range of double precision; rescale it or pass scale=True");
  return chosen;
}

}  // namespace orkcca::detail
