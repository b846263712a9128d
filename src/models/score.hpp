#pragma once

#include "base/types.hpp"

namespace orkcca::detail {

/// Centred columns of length 1, or 0 where they are constant.
Matrix unit_columns(Matrix columns);

/// The Pearson correlation of each column of `u` with the same column of `v`.
Vector paired_correlations(const Matrix& u, const Matrix& v);

}  // namespace orkcca::detail
