#include "analysis/distributions.hpp"
#include "fit/fitted.hpp"
#include "orkcca/report.hpp"

namespace orkcca {

using namespace detail;

namespace {

/// For a statistic whose F is ratio * df2 / df1.
FTest f_test(double value, double ratio, double df1, double df2) {
  if (df2 <= 0) return {value, NAN, df1, NAN, NAN};
  const double f = ratio * df2 / df1;
  return {value, f, df1, df2, f_survival(f, df1, df2)};
}

/// Rao's F for the pairs after the first `removed`. The product of many 1 - r^2 would underflow.
FTest wilks(double logarithm, double n, double p, double q, double removed) {
  const double a = p - removed, b = q - removed;
  const double t = a * b > 2 ? std::sqrt((a * a * b * b - 4) / (a * a + b * b - 5)) : 1;
  return f_test(std::exp(logarithm), std::expm1(-logarithm / t), a * b,
                (n - 1 - (p + q + 1) / 2) * t - a * b / 2 + 1);
}

FTest hotelling_lawley(double trace, double n, double p, double q) {
  const double spare = (n - p - q - 2) / 2, s = std::min(p, q);
  if (spare <= 1) return f_test(trace, trace / s, p * q, 2 * (s * spare + 1));
  // McKeon's approximation.
  const double b = (p + 2 * spare) * (q + 2 * spare) / (2 * (2 * spare + 1) * (spare - 1));
  const double df2 = 4 + (p * q + 2) / (b - 1);
  return f_test(trace, trace * 2 * spare / (df2 - 2), p * q, df2);
}

}  // namespace

ClassicalTests classical_tests(const Model& model) {
  const Fitted& fitted = model.fitted();
  require(fitted.settings.is_classical() && fitted.all_correlations.size() > 0,
          "the classical tests hold for plain CCA only; use permutation_test");
  const double n = fitted.size.total() - real(fitted.confounding.rank()),
               p = real(fitted.views[0].rank), q = real(fitted.views[1].rank);
  const double s = std::min(p, q), r = std::max(p, q);
  const Eigen::ArrayXd squares = fitted.all_correlations.array().square();
  const Eigen::ArrayXd roots = squares / (1 - squares);
  ClassicalTests tests;
  tests.sequential.resize(squares.size());
  double logarithm = 0;
  for (Index j = squares.size() - 1; j >= 0; --j) {
    tests.sequential[j] = wilks(logarithm += std::log1p(-squares[j]), n, p, q, real(j));
  }
  tests.wilks = tests.sequential[0];
  tests.pillai = f_test(squares.sum(), squares.sum() / (s - squares.sum()), p * q, s * (n - 1 - r));
  tests.hotelling_lawley = hotelling_lawley(roots.sum(), n, p, q);
  tests.roy = f_test(roots[0], roots[0], r, n - 1 - r);
  return tests;
}

}  // namespace orkcca
