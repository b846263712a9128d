#pragma once

#include "base/types.hpp"
#include "base/workers.hpp"

namespace orkcca::detail {

struct Uncertainty {
  Matrix lower, upper, standard_errors;
  Matrix ratios;  ///< The estimates over their standard errors.
};

/// Of correlations, from a row of resampled `draws` for each. The limits are found on Fisher's z
/// scale.
///
/// Overfitting shrinks a loading once in the fit and again in each resample, so the percentiles are
/// reflected about the estimate. On skewed data and series that alone covers only 82 to 89%, so a
/// side also reaches to its own percentile, up to twice as far, and takes a third of the width.
Uncertainty uncertainty_of(const Matrix& estimates, const Matrix& draws, double level, Index groups,
                           Workers& workers);

}  // namespace orkcca::detail
