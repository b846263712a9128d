#include "analysis/score.hpp"

#include "data/column_products.hpp"

namespace orkcca::detail {

Matrix unit_columns(Matrix columns, const Adjustment& adjustment) {
  const Vector mean = adjustment.center(columns);
  const SampleSize size(columns.rows(), adjustment.weights());
  const Vector deviation = deviation_above_rounding(
      column_norms(columns), mean, Vector::Constant(columns.cols(), kEpsilon), size);
  return columns * inverse_or_zero(deviation * size.unit_length()).asDiagonal();
}

Vector paired_correlations(const Matrix& u, const Matrix& v, const Vector& weights) {
  const Adjustment adjustment(u.rows(), weights);
  return column_dots(unit_columns(u, adjustment), unit_columns(v, adjustment))
      .cwiseMax(-1)
      .cwiseMin(1);
}

ByView<Matrix> loadings_on(const Data& rows, const ByView<Matrix>& variates,
                           const Adjustment& adjustment, Workers& workers) {
  const Columns columns = Columns::of(rows, workers, adjustment.weights());
  const auto weighed =
      collect(count_of(variates), [&](Index i) { return adjustment.weighed(variates[i]); });
  ByView<Matrix> found = column_products(
      rows, columns.mean(),
      correlations_with({weighed.begin(), weighed.end()}, columns.deviation(), columns.size),
      workers);
  for (Matrix& loadings : found) loadings = loadings.cwiseMax(-1).cwiseMin(1);
  return found;
}

Data like_training(const Fitted& fitted, Index view, const Data& rows) {
  const FittedView& own = fitted.views[view];
  const bool is_labels = fitted.settings.view_names[view] == kLabels;
  Data labelled =
      (is_labels ? in_classes(rows, own.names) : rows).called(fitted.settings.views[view].label);
  require_not_empty(labelled);
  require_columns(labelled.label(), labelled.cols(), labelled.names(), own.mean.size(), own.names);
  return labelled;
}

HeldOut::HeldOut(const Fitted& fitted, const Dataset& given, Workers& workers,
                 Confounding::Unseen unseen)
    : model(fitted), positions(detail::positions(fitted.settings.view_names, given.names())) {
  const Dataset data = counted(given);
  adjustment = Adjustment(data.rows(), weights_of(data));
  confounds = model.confounding.coordinates(data.confounds(), data.rows(), unseen, workers);
  for (Index i = 0; i < data.size(); ++i) {
    rows.push_back(model.confounding.residuals(
        positions[i], like_training(model, positions[i], data[i]), confounds, workers));
  }
}

ByView<Matrix> HeldOut::variates(Workers& workers) const {
  return collect(count_of(rows), [&](Index i) -> Matrix {
    return model.views[positions[i]].to_variates.apply(rows[i], workers, confounds);
  });
}

ByView<Matrix> HeldOut::unit_variates(Workers& workers) const {
  require(rows[0].rows() > 1, "a correlation needs at least 2 rows; got 1 sample");
  ByView<Matrix> found = variates(workers);
  for (Matrix& own : found) own = unit_columns(std::move(own), adjustment);
  return found;
}

Links scored_links(const Fitted& fitted, const Indices& positions) {
  const Links& links = fitted.settings.links;
  const bool lacks_labels = fitted.settings.has_labels() && positions.back() + 1 < links.views();
  return lacks_labels && links.is_star() ? Links::complete(links.views()) : links;
}

Vector mean_correlations(const Fitted& fitted, const Indices& positions,
                         const ByView<Matrix>& variates) {
  return scored_links(fitted, positions).mean(positions, [&](Index i, Index j) -> Vector {
    return column_dots(variates[i], variates[j]).cwiseMax(-1).cwiseMin(1);
  });
}

}  // namespace orkcca::detail
