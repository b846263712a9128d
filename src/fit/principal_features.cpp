#include "fit/principal_features.hpp"

#include "base/memory.hpp"
#include "base/random.hpp"
#include "linalg/spectral.hpp"

namespace orkcca::detail {

/// Every route takes linked views, so this one gets a column of noise for company.
std::unique_ptr<Features> route_of(const Dataset& data, Settings settings, Index view, Need need,
                                   Workers& workers) {
  ViewSettings company;
  company.regularization = 1;
  company.scale = false;
  settings.views = {settings.views[view], company};
  settings.view_names = Names(2);
  settings.links = Links::complete(2);
  settings.n_components = 1;
  settings.selection.reset();
  Dataset pair{data[view], Data(Random(0).matrix(data.rows(), 1))};
  if (!data.weights().empty()) pair = pair.with_weights(weights_of(data));
  if (data.confounds()) pair = pair.with_confounds(*data.confounds());
  return make_features(pair, settings, need, workers);
}

PrincipalFeatures::PrincipalFeatures(const Dataset& given, Index view,
                                     std::unique_ptr<Features> route, Workers& workers)
    : route_(std::move(route)), residuals_(given[view]) {
  const Dataset data = counted(given);
  const Confounding& known = route_->confounding;
  confounds_ =
      known.coordinates(data.confounds(), data.rows(), Confounding::Unseen::allowed, workers);
  residuals_ = known.residuals(0, data[view], confounds_, workers);
  roots_ = Adjustment(data.rows(), weights_of(data)).roots();

  const Index rank = outline().rank;
  require_memory(6 * real(rank) * real(rank), text("the spectrum of ", given[view].label()),
                 "set or lower max_rank", workers);
  workers.report("principal axes");
  const double penalty = route_->adjustment.total_weight() * outline().regularization;
  const Matrix metric =
      self_product(route_->eigenproblem().moments->whiten({penalty, 1}, workers).lower[0], workers);
  Spectrum found = symmetric_eigen(metric, std::min(rank, metric.rows()), workers);
  const auto squares = found.values.head(found.vectors.cols()).array() - penalty;
  const Index clear = (squares > least_pivot(kEpsilon, rank) * found.values[0]).count();
  require(clear > 0, "the regularization of ", given[view].label(),
          " is so large that nothing of the view is left; lower it");
  squares_ = squares.head(clear);
  axes_ = found.vectors.leftCols(clear);
  if (!route_->held_features(0)) to_features_ = Projector(route_->projection(0, axes_, workers));
}

Matrix PrincipalFeatures::rows(Index first, Index count, Workers& workers) const {
  if (const Matrix* held = route_->held_features(0)) {
    return product(held->middleRows(first, count), axes_, workers);
  }
  Matrix found = to_features_.apply(rows_in(residuals_, first, count), workers,
                                    confounds_.middleRows(first, count));
  if (roots_.size() > 0) found.array().colwise() *= roots_.segment(first, count).array();
  return found;
}

Projection PrincipalFeatures::projection(const Matrix& directions, Workers& workers) const {
  return route_->projection(0, product(axes_, directions, workers), workers);
}

}  // namespace orkcca::detail
