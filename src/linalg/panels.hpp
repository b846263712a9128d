#pragma once

#include "linalg/strided.hpp"
#include "simd/simd.hpp"

namespace orkcca::detail {

inline Index whole_panels(Index count) { return kPanel * ceil_div(count, kPanel); }

/// A matrix laid out as the vector side of Simd::accumulate, padded with zeros.
class Panels {
 public:
  Panels() = default;
  explicit Panels(In matrix);

  Index depth() const { return values_.rows() / kPanel; }
  Index cols() const { return cols_; }
  /// One panel per column.
  const Matrix& values() const { return values_; }

  /// out = a paired with columns [first, first + count), from a whole panel on. `a` and `out` are
  /// row-major, and `out` has room for whole panels.
  void pair(const Simd& simd, Pairing pairing, In a, Index first, Index count, Out out) const;
  /// out += a times the rows from `first` on.
  void add_product(const Simd& simd, In a, Index first, Out out) const;

 private:
  Matrix values_;
  Index cols_ = 0;
};

}  // namespace orkcca::detail
