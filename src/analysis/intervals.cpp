#include "analysis/intervals.hpp"

namespace orkcca::detail {
namespace {

double quantile(const Vector& sorted, double share) {
  const double place = share * real(sorted.size() - 1);
  const Index below = static_cast<Index>(place), above = std::min(below + 1, sorted.size() - 1);
  return sorted[below] + (place - real(below)) * (sorted[above] - sorted[below]);
}

}  // namespace

Uncertainty uncertainty_of(const Matrix& estimates, const Matrix& draws, double level, Index groups,
                           Workers& workers) {
  const auto fisher = [](double r) { return std::atanh(r * (1 - kEpsilon)); };
  // For few groups: about Student's t over the normal quantile, with the divisor's correction.
  const double widening = real(groups + 1) / real(groups - 1);
  Uncertainty found{estimates, estimates, estimates, estimates};
  workers.ranges(estimates.size(), 256, [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      Vector sorted = draws.row(i);
      std::sort(sorted.begin(), sorted.end());
      const double z = fisher(estimates(i));
      const double below = z - fisher(quantile(sorted, (1 - level) / 2)),
                   above = fisher(quantile(sorted, (1 + level) / 2)) - z;
      const auto reach = [&](double reflected, double plain) {
        return widening *
               std::max({reflected, std::min(plain, 2 * reflected), (reflected + plain) / 3});
      };
      found.lower(i) = std::tanh(z - reach(above, below));
      found.upper(i) = std::tanh(z + reach(below, above));
      const double squares = (sorted.array() - sorted.mean()).square().sum();
      found.standard_errors(i) = std::sqrt(squares / real(std::max<Index>(sorted.size() - 1, 1)));
      // A view's only column has a loading of 1 in every resample.
      found.ratios(i) = estimates(i) / std::max(found.standard_errors(i), kEpsilon);
    }
  });
  return found;
}

}  // namespace orkcca::detail
