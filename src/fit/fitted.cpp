#include "fit/fitted.hpp"

#include "linalg/triangular.hpp"

namespace orkcca::detail {

void Fitted::require_pair() const {
  require(!settings.is_multi(),
          "MultiCCA predicts no view; regress the view that you want on the variates");
}

// In standard units, then in the data's. With many pairs and columns it would outlast the fit.
const Projector& Fitted::regression(Index from, Index to) const {
  const FittedView &own = views[from], &other = views[to];
  require(
      from != to || own.variate_correlations.size() > 0,
      "this model was saved by release 0.1, without what inverse_transform needs; fit it again");
  return (from == to ? own.to_own_columns : own.to_other_columns).get([&] {
    const Run run{1};
    Workers workers(run);
    Matrix slopes = other.loadings[from].transpose();
    solve_cholesky(semidefinite_cholesky(own.variate_correlations, workers), slopes, workers);
    slopes =
        own.variate_deviation.cwiseInverse().asDiagonal() * slopes * other.deviation.asDiagonal();
    require(slopes.allFinite(), "the scales of X and Y are too far apart; rescale them");
    return Projector({nullptr, Vector::Zero(slopes.rows()), std::move(slopes), -other.mean});
  });
}

}  // namespace orkcca::detail
