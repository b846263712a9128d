#pragma once

#include "base/types.hpp"
#include "base/workers.hpp"

namespace orkcca::detail {

/// The lower and the upper limits of correlations, from a row of resampled `draws` for each, on
/// Fisher's z scale.
///
/// Overfitting shrinks a loading once in the fit and again in each resample, so the percentiles are
/// reflected about the estimate. On skewed data and series that alone covers only 82 to 89%, so a
/// side also reaches to its own percentile, up to twice as far, and takes a third of the width.
std::pair<Table, Table> correlation_intervals(const Matrix& estimates, const Matrix& draws,
                                              double level, Index groups, Workers& workers);

}  // namespace orkcca::detail
