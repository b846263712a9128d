#pragma once

#include <type_traits>

#include "base/types.hpp"

namespace orkcca::detail {

/// A matrix whose rows or columns are contiguous. Eigen matrices, their blocks and their transposes
/// convert to it.
template <class T>
struct Strided {
  T* data;
  Index rows, cols, stride;
  bool row_major;

  Strided(T* first, Index row_count, Index col_count, Index outer_stride, bool by_rows = false)
      : data(first), rows(row_count), cols(col_count), stride(outer_stride), row_major(by_rows) {}

  template <class Dense, class Plain = std::decay_t<Dense>,
            class = std::enable_if_t<std::is_same_v<const typename Plain::Scalar, const T>>>
  Strided(Dense&& matrix)
      : Strided(matrix.data(), matrix.rows(), matrix.cols(),
                std::max<Index>({matrix.outerStride(), matrix.innerSize(), 1}), Plain::IsRowMajor) {
    static_assert(Plain::InnerStrideAtCompileTime == 1);
  }

  template <class U, class = std::enable_if_t<std::is_same_v<const U, T> && !std::is_const_v<U>>>
  Strided(const Strided<U>& other)
      : Strided(other.data, other.rows, other.cols, other.stride, other.row_major) {}

  T* at(Index i, Index j) const { return data + (row_major ? i * stride + j : j * stride + i); }
  Strided block(Index i, Index j, Index height, Index width) const {
    return {height > 0 && width > 0 ? at(i, j) : data, height, width, stride, row_major};
  }
  Strided middle_rows(Index first, Index count) const { return block(first, 0, count, cols); }
  Strided middle_cols(Index first, Index count) const { return block(0, first, rows, count); }
  Strided transposed() const { return {data, cols, rows, stride, !row_major}; }
};

using In = Strided<const double>;
using Out = Strided<double>;

}  // namespace orkcca::detail
