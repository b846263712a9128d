// A factor L with K = L L' + E serves the training rows to the size of E. A new row that lies far
// from them feels E through its square root: its variate lacks E(row, training rows) alpha, where
// alpha are the coefficients on the training rows.
#pragma once

#include "features/pivoted_cholesky.hpp"
#include "fit/factor_route.hpp"

namespace orkcca::detail {

/// The alpha of a view under the RKHS penalty, from the variates of all views. `factor` is L.
Matrix rkhs_coefficients(const Features& features, Index view, const Matrix& factor,
                         const Solution& solution, Workers& workers);

/// A view whose factor stands in for its kernel. It owns what growing the factor further uses up.
struct FactoredKernel {
  const TrainingKernel& kernel;
  const Factor& factor;
  const FactorMoments& moments;
  PivotedCholesky cholesky;  ///< Released.
  Matrix columns;            ///< Adjusted L.
};

/// Adds that term to the view's projection if it could break the promise for new rows: through
/// further pivots or, where rounding would hide those, through all training rows.
void serve_distant_rows(const Features& features, Index view, const Data& rows,
                        FactoredKernel factored, Solution& solution, Workers& workers);

}  // namespace orkcca::detail
