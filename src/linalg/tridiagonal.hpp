#pragma once

#include "linalg/spectral.hpp"

namespace orkcca::detail {

struct Tridiagonal {
  Vector diagonal, subdiagonal;
};

/// a = Q T Q', where Q is a product of Householder reflectors.
class Reduction {
 public:
  /// Of `factor` times the symmetric matrix whose lower triangle is given.
  Reduction(const Matrix& a, double factor, Workers& workers);
  const Tridiagonal& tridiagonal() const { return t_; }
  /// vectors = Q vectors
  void restore(Matrix& vectors, Workers& workers) const;

 private:
  void reduce_columns(Index first, Index count, Workers& workers);
  void add_times(Index first, const double* v, double* w, Workers& workers);

  Index size_;
  Matrix a_;  ///< Padded to whole panels. It ends with the reflectors below its subdiagonal.
  Vector tau_;
  Tridiagonal t_;
  Matrix vw_, shares_;
};

/// All eigenvalues and the vectors of the `count` largest, for entries of at most about 1.
Spectrum tridiagonal_eigen(const Tridiagonal& t, Index count, Workers& workers);

/// The largest eigenpair alone, in time linear in the size. The subdiagonal must be positive.
Spectrum top_eigenpair(const Tridiagonal& t);

}  // namespace orkcca::detail
