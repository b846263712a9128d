#include "analysis/distributions.hpp"

#include "base/types.hpp"

namespace orkcca::detail {
namespace {

/// The regularised incomplete beta function at x = 1 / (1 + odds), which must not be over the mean.
/// It is x^a (1 - x)^b / (a B(a, b)) over the continued fraction 1 + d1 / (1 + d2 / (1 + ...)).
double incomplete_beta(double a, double b, double odds) {
  const double x = 1 / (1 + odds);
  // Lentz's method. It takes some sqrt(a + b) terms.
  double fraction = 1, ahead = 1, behind = 0;
  for (double term = 1; term < 1e7; ++term) {
    const double m = std::floor(term / 2);
    const double d =
        (term == 2 * m ? m * (b - m) : -(a + m) * (a + b + m)) * x / ((a + term - 1) * (a + term));
    behind = 1 / (1 + d * behind);
    ahead = 1 + d / ahead;
    fraction *= ahead * behind;
    if (!(std::abs(ahead * behind - 1) > 4 * kEpsilon)) break;
  }
  return std::exp(std::lgamma(a + b) - std::lgamma(a) - std::lgamma(b) - a * std::log1p(odds) -
                  b * std::log1p(1 / odds)) /
         (a * fraction);
}

}  // namespace

double f_survival(double f, double df1, double df2) {
  const double a = df2 / 2, b = df1 / 2, odds = f * df1 / df2;
  if (odds <= 0) return 1;
  return odds > (b + 1) / (a + 1) ? incomplete_beta(a, b, odds)
                                  : 1 - incomplete_beta(b, a, 1 / odds);
}

}  // namespace orkcca::detail
