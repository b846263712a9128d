// Factorisations of small matrices that allocate nothing.
#pragma once

#include "linalg/strided.hpp"
#include "simd/simd.hpp"

namespace orkcca::detail {

/// Turns the first columns of `a` into Q with a = Q R, and the transpose of R into `lower`, which
/// has a row for each column. With `negligible`, it takes the longest column next, and stops once
/// none has more left. Gives the number of columns of Q.
Index gram_schmidt(Eigen::Ref<Matrix> a, Eigen::Ref<Matrix> lower,
                   std::optional<double> negligible = {});

/// kPanel matrices of `count` vectors each. Entry t of their vectors v lies side by side, at
/// data + v * vector_step + t * entry_step.
struct SideBySide {
  double* data;
  Index count, length, vector_step, entry_step;
};

/// Rotates the vectors until they are orthogonal (Hestenes, 1958). Their lengths, which each
/// matrix's row of `values` receives, are then the singular values. For entries of at most 1.
void singular_values(const SideBySide& matrices, Eigen::Ref<RowMatrix> values);

}  // namespace orkcca::detail
