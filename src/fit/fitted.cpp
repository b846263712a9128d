#include "fit/fitted.hpp"

#include "linalg/triangular.hpp"

namespace orkcca::detail {

// In standard units, then in the data's. With many pairs and columns it would outlast the fit.
const Projector& Fitted::to_other_view(Index view) const {
  const FittedView &own = views[view], &other = views[1 - view];
  return own.regression.get([&] {
    const Run run{1};
    Workers workers(run);
    Matrix slopes = other.loadings[view].transpose();
    solve_cholesky(semidefinite_cholesky(own.variate_correlations, workers), slopes, workers);
    slopes =
        own.variate_deviation.cwiseInverse().asDiagonal() * slopes * other.deviation.asDiagonal();
    require(slopes.allFinite(), "the scales of X and Y are too far apart; rescale them");
    return Projector({nullptr, Vector::Zero(slopes.rows()), std::move(slopes), -other.mean});
  });
}

}  // namespace orkcca::detail
