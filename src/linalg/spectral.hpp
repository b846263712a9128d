#pragma once

#include "base/workers.hpp"
#include "linalg/strided.hpp"

namespace orkcca::detail {

struct Spectrum {
  Vector values;  ///< Descending.
  Matrix vectors;
};

/// All eigenvalues of a symmetric matrix, and the vectors of the `count` largest. Its lower
/// triangle is read.
Spectrum symmetric_eigen(const Matrix& a, Index count, Workers& workers);

/// The largest eigenpair of a symmetric operator, by Lanczos's method. It stops at a residual of
/// `tolerance` times the operator's size, or after `most_steps`.
Spectrum largest_eigenpair(Index size, const std::function<Vector(const Vector&)>& apply,
                           double tolerance, Index most_steps, Workers& workers);

/// The largest eigenvalues of up to kPanel semidefinite operators at once, to the same residual.
/// Each has a row of `start`, and of the kPanel rows that `apply` takes and gives.
Vector largest_eigenvalues(Matrix start, const std::function<Matrix(const Matrix&)>& apply,
                           double tolerance, Workers& workers);

struct SingularTriplets {
  /// All, descending. Beyond those that have vectors, only their squares are accurate.
  Vector values;
  PerView<Matrix> vectors;  ///< Left (x) and right (y), orthonormal even for values of 0.
};

/// All the squared singular values, descending, for entries of at most about 1.
Vector squared_singular_values(const Matrix& a, Workers& workers);

SingularTriplets largest_singular(const Matrix& a, Index count, Workers& workers);

}  // namespace orkcca::detail
