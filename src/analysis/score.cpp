#include "analysis/score.hpp"

namespace orkcca::detail {

Matrix unit_columns(Matrix columns) {
  const Vector mean = Adjustment(columns.rows()).center(columns);
  const Vector deviation = deviation_above_rounding(
      column_norms(columns), mean, Vector::Constant(columns.cols(), kEpsilon), columns.rows());
  return columns * inverse_or_zero(deviation * std::sqrt(real(columns.rows() - 1))).asDiagonal();
}

Vector paired_correlations(const Matrix& u, const Matrix& v) {
  return column_dots(unit_columns(u), unit_columns(v)).cwiseMax(-1).cwiseMin(1);
}

Data like_training(const Fitted& fitted, Index view, const Data& rows) {
  const FittedView& own = fitted.views[view];
  Data labelled = rows.called(fitted.settings.views[view].label);
  require_not_empty(labelled);
  require_columns(labelled.label(), rows.cols(), rows.names(), own.mean.size(), own.names);
  return labelled;
}

HeldOut::HeldOut(const Fitted& fitted, const Dataset& data)
    : model(fitted),
      positions(detail::positions(fitted.settings.view_names, data.names())),
      rows(collect(data.size(),
                   [&](Index i) { return like_training(model, positions[i], data[i]); })) {}

ByView<Matrix> HeldOut::unit_variates(Workers& workers) const {
  require(rows[0].rows() > 1, "a correlation needs at least 2 rows; got 1 sample");
  return collect(count_of(rows), [&](Index i) {
    return unit_columns(model.views[positions[i]].to_variates.apply(rows[i], workers));
  });
}

Vector mean_correlations(const Fitted& fitted, const Indices& positions,
                         const ByView<Matrix>& variates) {
  return fitted.settings.links.mean(positions, [&](Index i, Index j) -> Vector {
    return column_dots(variates[i], variates[j]).cwiseMax(-1).cwiseMin(1);
  });
}

}  // namespace orkcca::detail
