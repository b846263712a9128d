// A factor L with K = L L' + E serves the training rows to the size of E. A new row that lies far
// from them feels E through its square root: its variate lacks E(row, training rows) alpha, where
// alpha are the coefficients on the training rows.
#pragma once

#include "models/nystrom_model.hpp"

namespace orkcca::detail {

/// A view whose factor stands in for its kernel.
struct FactoredView {
  std::optional<PivotedCholesky> cholesky;  ///< Its factor is released.
  Matrix factor;                            ///< Centred L.
};

/// Adds that term to the view's projection if it could break the promise for new rows: through
/// further pivots or, where rounding would hide those, through all training rows. This uses up
/// `factored`.
void serve_distant_rows(const Data& rows, const TrainingKernel& kernel, FactoredView& factored,
                        const NystromModel& nystrom, int view, bool orthogonal, Solution& solution,
                        Workers& workers);

}  // namespace orkcca::detail
