// Least squares spreads each rare or outlying value over all rows, as a multiple of the confounds
// that is then found in every view. Robust residuals keep it in its row.
#pragma once

#include "base/types.hpp"
#include "base/workers.hpp"

namespace orkcca::detail {

/// How a row's weight falls with the length of its residual: as 1 / length beyond the median, or as
/// 1 / length^2, which is the likelihood of a multivariate t.
enum class Loss { huber, student };

/// Centred orthonormal confounds, and after them the constant of length 1.
inline Matrix with_constant(Matrix confounds) {
  const Index n = confounds.rows();
  append_columns(confounds, Vector::Constant(n, 1 / std::sqrt(real(n))));
  return confounds;
}

/// Of whole rows, on centred orthonormal confounds and a constant. A row's length is taken with
/// each column times its `unit`.
Matrix robust_residuals(Matrix rows, const Matrix& confounds, const Vector& unit, Loss loss,
                        Workers& workers);

}  // namespace orkcca::detail
