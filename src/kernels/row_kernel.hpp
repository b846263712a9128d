#pragma once

#include "kernels/basis.hpp"

namespace orkcca::detail {

/// The kernel of one dense row at a time with a whole basis, as Basis::evaluate() gives it, but in
/// memory that is set aside beforehand. It refers to the basis.
class RowKernel {
 public:
  RowKernel(const Basis& basis, const Simd& simd);

  /// The row is as it was given, and is overwritten.
  const Vector& operator()(Vector& row);

 private:
  void pair_with_sparse(Vector& row);

  const Basis& basis_;
  const Simd& simd_;
  const Formula& formula_;
  Pairing pairing_;
  const Panels* packed_ = nullptr;  ///< Null for a sparse basis, and for supplied values.
  const double* squares_;
  std::vector<std::int32_t> support_;
  Vector along_, sums_, values_;
};

}  // namespace orkcca::detail
