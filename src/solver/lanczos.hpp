#pragma once

#include <optional>

#include "linalg/spectral.hpp"

namespace orkcca::detail {

/// The `count` largest eigenpairs, to a residual of `tolerance`, of a symmetric matrix that has
/// none over 1. Its lower triangle is read.
///
/// Block Lanczos on the inverse of I - matrix, which spreads out eigenvalues that crowd under 1.
/// Nothing if it has not converged by the time that a dense solver would have.
std::optional<Spectrum> shifted_lanczos(Matrix matrix, Index count, double tolerance,
                                        Workers& workers);

}  // namespace orkcca::detail
