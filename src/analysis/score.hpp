// A fitted model on other rows.
#pragma once

#include "fit/fitted.hpp"

namespace orkcca::detail {

/// Adjusted columns of length 1, or 0 where they are constant.
Matrix unit_columns(Matrix columns, const Adjustment& adjustment);
inline Matrix unit_columns(const Matrix& columns) {
  return unit_columns(columns, Adjustment(columns.rows()));
}

/// The Pearson correlation of each column of `u` with the same column of `v`.
Vector paired_correlations(const Matrix& u, const Matrix& v, const Vector& weights = {});

/// The correlations of a view's columns with each of these unit_columns().
ByView<Matrix> loadings_on(const Data& rows, const ByView<Matrix>& variates,
                           const Adjustment& adjustment, Workers& workers);

/// The rows under the label of the model's view. Refuses other columns than those of the fit.
Data like_training(const Fitted& fitted, Index view, const Data& rows);

/// The model's links or, if those join the views at these positions to absent labels alone, all.
Links scored_links(const Fitted& fitted, const Indices& positions);

/// For each component, the mean correlation over those links between the views at these positions,
/// from their variates as unit_columns(). Empty if they have none.
Vector mean_correlations(const Fitted& fitted, const Indices& positions,
                         const ByView<Matrix>& variates);

/// Some of a model's views on new rows, but for those of weight 0.
struct HeldOut {
  /// Views go by name or, if they have none, must be all of the model's.
  HeldOut(const Fitted& fitted, const Dataset& data, Workers& workers,
          Confounding::Unseen unseen = Confounding::Unseen::refused);

  ByView<Matrix> variates(Workers& workers) const;
  /// As unit_columns(). Refuses a single row.
  ByView<Matrix> unit_variates(Workers& workers) const;

  const Fitted& model;
  Indices positions;
  Adjustment adjustment{0};  ///< By their weights.
  Matrix confounds;          ///< Their coordinates.
  ByView<Data> rows;         ///< Less the effect that the confounds had in training.
};

}  // namespace orkcca::detail
