// Reading and writing the callers' buffers. Nothing here allocates, but to throw.
#pragma once

#include "base/types.hpp"
#include "orkcca/workspace.hpp"

namespace orkcca::detail {

/// Makes a vector the row or the column that has `cols` columns.
template <class Void>
Buffer<Void> oriented(Buffer<Void> buffer, Index cols) {
  if (buffer.cols != cols && buffer.rows == cols && (buffer.cols == 1 || cols == 1)) {
    std::swap(buffer.rows, buffer.cols);
    std::swap(buffer.row_stride, buffer.col_stride);
  }
  return buffer;
}

/// Whether it is one vector of this size, without gaps.
template <class Void>
bool is_plain_vector(const Buffer<Void>& buffer, Index size) {
  return (buffer.rows == 1 && buffer.cols == size && buffer.col_stride == 1) ||
         (buffer.cols == 1 && buffer.rows == size && buffer.row_stride == 1);
}

[[noreturn]] void refuse_shape(const std::string& name, Index rows, Index cols, Index wanted_rows,
                               Index wanted_cols);

template <class Void>
Buffer<Void> shaped(const Buffer<Void>& given, const char* name, Index rows, Index cols) {
  const Buffer<Void> buffer = oriented(given, cols);
  if (buffer.rows != rows || buffer.cols != cols)
    refuse_shape(name, given.rows, given.cols, rows, cols);
  return buffer;
}

inline double entry(const InputBuffer& buffer, Index i, Index j) {
  const Index at = i * buffer.row_stride + j * buffer.col_stride;
  return buffer.is_float ? static_cast<const float*>(buffer.data)[at]
                         : static_cast<const double*>(buffer.data)[at];
}

/// For values that are not finite: says where the buffer has one, or else that they overflow.
[[noreturn]] void refuse_values(const InputBuffer& buffer, const std::string& name);

/// Writes row i to `out`, with `step` between its values. Refuses one that is not finite.
void read_row(const InputBuffer& buffer, const std::string& name, Index i, double* out,
              Index step = 1);

/// Writes nothing, and gives false, unless all the values are finite as Scalar.
template <class Scalar>
bool write_finite(const double* values, Index count, Scalar* out, Index step) {
  for (Index j = 0; j < count; ++j) {
    if (!(std::abs(values[j]) <= std::numeric_limits<Scalar>::max())) return false;
  }
  for (Index j = 0; j < count; ++j) out[j * step] = static_cast<Scalar>(values[j]);
  return true;
}

/// The same to a buffer, from position `first` on.
inline bool write_finite(const double* values, Index count, const OutputBuffer& buffer, Index first,
                         Index step) {
  return buffer.is_float
             ? write_finite(values, count, static_cast<float*>(buffer.data) + first, step)
             : write_finite(values, count, static_cast<double*>(buffer.data) + first, step);
}

inline bool write_row(const double* values, const OutputBuffer& buffer, Index i) {
  return write_finite(values, buffer.cols, buffer, i * buffer.row_stride, buffer.col_stride);
}

}  // namespace orkcca::detail
