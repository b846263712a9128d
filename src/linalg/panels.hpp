#pragma once

#include "linalg/strided.hpp"
#include "simd/simd.hpp"

namespace orkcca::detail {

/// One run of a sum is this long at most: its scalar side then stays in the nearest cache.
inline constexpr Index kRunDepth = 256;

inline Index whole_panels(Index count) { return kPanel * ceil_div(count, kPanel); }

template <class T>
ScalarSide<T> scalar_side(Strided<const T> a) {
  return {a.data, a.row_major ? a.stride : 1, a.row_major ? 1 : a.stride};
}

/// A matrix in panels, padded with zeros. Its rows are the steps of a sum.
template <class T>
class Packed {
 public:
  static constexpr Index kWidth = kPanelOf<T>;

  Packed() = default;
  explicit Packed(Strided<const T> matrix) { assign(matrix); }
  /// Keeps the storage if it is large enough, and leaves the numbers unset.
  void resize(Index depth, Index cols);
  /// Sets the block from a step and from column `first` on, which starts a panel.
  void fill(Index step, Index first, Strided<const T> columns);
  void assign(Strided<const T> matrix) {
    resize(matrix.rows, matrix.cols);
    fill(0, 0, matrix);
  }

  Index depth() const { return depth_; }
  Index cols() const { return cols_; }
  T* at(Index t, Index j) { return values_.data() + offset(t, j); }
  const T* at(Index t, Index j) const { return values_.data() + offset(t, j); }
  /// From step t and column j on, which starts a panel.
  VectorSide<T> vectors(Index t, Index j) const { return {at(t, j), panel(), kWidth}; }
  /// The columns from j to the end of its panel, as rows.
  ScalarSide<T> scalars(Index j) const { return {at(0, j), 1, kWidth}; }
  /// What the integers of the columns from j on are multiples of. Null for other types.
  double* scales(Index j) { return scales_.size() > 0 ? &scales_[j] : nullptr; }
  const double* scales(Index j) const { return scales_.size() > 0 ? &scales_[j] : nullptr; }

 private:
  /// An odd number of cache lines spreads a row over the whole cache.
  Index panel() const { return (depth_ | 1) * kWidth; }
  Index offset(Index t, Index j) const { return j / kWidth * panel() + t * kWidth + j % kWidth; }

  Eigen::Matrix<T, Eigen::Dynamic, 1> values_;
  Vector scales_;
  Index depth_ = 0, cols_ = 0;
};
using Panels = Packed<double>;

/// Sets the columns from `first` on to row-major `columns` in 16 bits, two rows to a step. Both are
/// whole panels. Each is then off by about 6e-6 of its length.
void fill_shortened(const Simd& simd, Strided<const float> columns, Index first,
                    Packed<ShortPair>& out);

/// For each group of kPanel rows, the columns in which any of them is not 0, ascending.
using Support = std::vector<std::vector<std::int32_t>>;
/// Of row-major rows. Empty if they have too few zeros to be worth skipping.
Support support_of(In rows);

/// out = a paired with b's columns [first, first + count), from a whole panel on. `out` is
/// row-major, and is written in whole panels of doubles. Given a's part of a Support, a product
/// skips the zeros, and has the same bits.
template <class T>
void pair(const Simd& simd, Pairing pairing, Strided<const T> a, const Packed<T>& b, Index first,
          Index count, Out out, const Support::value_type* support = nullptr);

}  // namespace orkcca::detail
