#include "io/version_1.hpp"

#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// The correlations R among a view's variates, or nothing if the model does not determine them.
Matrix recovered_correlations(const Fitted& fitted, Index view, Workers& workers) {
  const FittedView &own = fitted.views[view], &other = fitted.views[1 - view];
  const Projection& map = own.to_variates.projection();
  if (!map.basis) {
    // The standardised weights times the loadings.
    const Matrix weights = own.deviation.asDiagonal() * map.weights *
                           inverse_or_zero(own.variate_deviation).asDiagonal();
    return product(weights.transpose(), own.loadings[view], workers);
  }
  // The other view's standardised slopes S and its loadings L have R S = L'.
  const Matrix slopes = own.variate_deviation.asDiagonal() *
                        fitted.regression(view, 1 - view).projection().weights *
                        inverse_or_zero(other.deviation).asDiagonal();
  const Vector units = inverse_or_zero(slopes.rowwise().norm());
  const Matrix rows = units.asDiagonal() * slopes;
  Matrix lower = self_product(rows, workers).triangularView<Eigen::Lower>();
  if (!cholesky_keeps_digits(lower, workers)) return {};
  Matrix found = product(rows, other.loadings[view], workers);
  solve_cholesky(lower, found, workers);
  return units.asDiagonal() * found;
}

}  // namespace

void complete_version_1(Fitted& fitted) {
  const Run run{1};
  Workers workers(run);
  fitted.size = SampleSize(fitted.size.rows);
  for (const Index view : {0, 1}) {
    // It had no automatic choices.
    fitted.views[view].regularization = fitted.settings.views[view].regularization.value();
    fitted.views[view].scaled = fitted.settings.views[view].scale.value();
    Matrix among = recovered_correlations(fitted, view, workers);
    if (among.allFinite()) fitted.views[view].variate_correlations = std::move(among);
  }
  // It took names that are all digits for numbers.
  const Names& names = fitted.views[0].names;
  fitted.containers.numbered_columns =
      std::all_of(names.begin(), names.end(), [](const auto& name) {
        return !name.empty() && name.find_first_not_of("0123456789") == std::string::npos;
      });
}

}  // namespace orkcca::detail
