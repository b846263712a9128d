#pragma once

#include "linalg/spectral.hpp"

namespace orkcca::detail {

/// The `count` largest solutions of A v = value B v, orthonormal in B. Both are symmetric, and
/// `lower` is B's Cholesky factor.
Spectrum generalized_eigen(Matrix a, const Matrix& b, const Matrix& lower, Index count,
                           Workers& workers);

}  // namespace orkcca::detail
