// A fitted model on other rows.
#pragma once

#include "fit/fitted.hpp"

namespace orkcca::detail {

/// Centred columns of length 1, or 0 where they are constant.
Matrix unit_columns(Matrix columns);

/// The Pearson correlation of each column of `u` with the same column of `v`.
Vector paired_correlations(const Matrix& u, const Matrix& v);

/// The rows under the label of the model's view. Refuses other columns than those of the fit.
Data like_training(const Fitted& fitted, Index view, const Data& rows);

/// For each component, the mean correlation over the links between the views at these positions,
/// from their variates as unit_columns(). Empty if they have none.
Vector mean_correlations(const Fitted& fitted, const Indices& positions,
                         const ByView<Matrix>& variates);

/// Some of a model's views on new rows.
struct HeldOut {
  /// Views go by name or, if they have none, must be all of the model's.
  HeldOut(const Fitted& fitted, const Dataset& data);

  /// As unit_columns(). Refuses a single row.
  ByView<Matrix> unit_variates(Workers& workers) const;

  const Fitted& model;
  Indices positions;
  ByView<Data> rows;
};

}  // namespace orkcca::detail
