#pragma once

#include "base/workers.hpp"
#include "linalg/strided.hpp"

namespace orkcca::detail {

/// The least pivot that stands over this rounding of a matrix's entries. The rounding has a norm of
/// twice the root of the size, and 4 is a margin.
inline double least_pivot(double rounding, Index size) {
  return 8 * rounding * std::sqrt(real(size));
}

/// a = L L' at the rank of a positive semidefinite matrix, by Cholesky's method with pivoting.
struct SemidefiniteFactor {
  /// The lower triangle of `a` is read. It stops at `most` pivots, or when none is over `least`.
  SemidefiniteFactor(Matrix a, double least, Index most, Workers& workers);

  Index rank() const { return count_of(pivots); }
  /// How many pivots are over this.
  Index rank_above(double size) const { return (sizes.array() > size).count(); }

  Matrix factor;  ///< L, in the rows of `a`. Those of the pivots form a lower triangle.
  Indices pivots;
  Vector sizes;  ///< What was left of each pivot's diagonal entry: descending.
};

}  // namespace orkcca::detail
