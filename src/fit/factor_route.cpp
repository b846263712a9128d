#include "fit/factor_route.hpp"

#include "fit/automatic.hpp"

namespace orkcca::detail {
namespace {

/// The `count` eigenvalues after a sketch's, as a power law that goes on from its last ones and has
/// the trace that was left out.
Eigen::ArrayXd spectrum_beyond(const Factor& factor, Index count) {
  const Index rank = factor.spectrum.size();
  const double last = factor.spectrum.tail(ceil_div(rank, 8)).mean();
  const Eigen::ArrayXd places =
      (Eigen::ArrayXd::LinSpaced(count, 1, real(count)) / real(rank) + 1).log();
  double power = 0;
  for (double step = 4; step > 0.01; step /= 2) {
    if (last * (-(power + step) * places).exp().sum() > factor.left_out) power += step;
  }
  const Eigen::ArrayXd values = (-power * places).exp();
  return values * (factor.left_out / values.sum());
}

}  // namespace

void FactorRoute::set_moments(ByView<Matrix> own, std::vector<Matrix> cross, Workers& workers) {
  ByView<Penalty> penalties;
  for (Index view = 0; view < count_of(views); ++view) {
    const Columns& columns = columns_[view].residual;
    factors_[view].spectrum = own[view].diagonal();
    views[view] = {columns.names, columns.mean(), columns.deviation(), own[view].rows()};
    views[view].scaled = settings.views[view].standardizes(columns_[view].given.deviation());
    views[view].regularization = regularization_for(
        settings.views[view], own[view], factors_[view].trace(), views[view].deviation, adjustment);
    penalties.push_back(settings.views[view].penalty);
  }
  moments_.emplace(settings.links, std::move(own), std::move(cross), penalties, workers);
}

Eigenproblem FactorRoute::eigenproblem() const {
  return {settings.links, &*moments_, {}, count_, settings.orthogonal};
}

Projection FactorRoute::projection(Index view, const Matrix& directions, Workers& workers) const {
  const Matrix on_factor = moments_->on_factor(view, directions, workers);
  const Factor& factor = factors_[view];
  Projection found = std::visit(
      [&](const auto& map) { return map.project(factor.mean, on_factor, workers); }, factor.map);
  if (factor.confounded.size() > 0)
    found.confounded = product(factor.confounded, on_factor, workers);
  return found;
}

ByView<Columns> FactorRoute::residual_columns() const {
  return collect(count_of(views), [&](Index view) { return columns_[view].residual; });
}

Vector FactorRoute::smoother_eigenvalues(Index view, Workers&) const {
  const Factor& factor = factors_[view];
  const Index rank = factor.spectrum.size(), rest = views[view].rank - rank;
  Eigen::ArrayXd values(rank + rest);
  values.head(rank) = factor.spectrum;
  if (rest > 0) values.tail(rest) = spectrum_beyond(factor, rest);
  if (settings.views[view].penalty == Penalty::coefficients) values *= values;
  return values / (values + adjustment.total_weight() * views[view].regularization);
}

}  // namespace orkcca::detail
