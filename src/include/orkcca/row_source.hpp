// How a table's rows are stored. The library reads them through this interface alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <memory>
#include <vector>

#include "orkcca/export.hpp"

namespace orkcca {

using Index = std::ptrdiff_t;

/// A rectangle of a table.
struct Window {
  Index first_row, rows, first_col, cols;
};

/// A table in compressed sparse rows. Within a row the columns ascend.
struct SparseRows {
  Index cols = 0;
  std::vector<Index> starts = {0};  ///< Where each row's entries start, and last where they end.
  std::vector<std::int32_t> columns = {};
  std::vector<double> values = {};

  Index rows() const { return static_cast<Index>(starts.size()) - 1; }
};

/// Derive from this, and pass it to Data, for rows that are no plain matrix.
class ORKCCA_API RowSource {
 public:
  virtual ~RowSource() = default;

  virtual Index rows() const = 0;
  virtual Index cols() const = 0;
  /// The machine epsilon of the type in which a column is stored; 0 for integers.
  virtual double epsilon(Index column) const = 0;
  /// Writes a window to `out`, each row `stride` values after the last. Threads call it at once,
  /// and a row may be asked for several times.
  virtual void read(const Window& window, double* out, Index stride) const = 0;
};

namespace detail {

/// Numbers at fixed strides, which are in bytes and may be negative or unaligned.
template <class Scalar>
class DenseRows final : public RowSource {
 public:
  DenseRows(const Scalar* first, Index rows, Index cols, Index row_stride, Index col_stride)
      : first_(reinterpret_cast<const char*>(first)),
        rows_(rows),
        cols_(cols),
        row_stride_(row_stride),
        col_stride_(col_stride) {}

  Index rows() const override { return rows_; }
  Index cols() const override { return cols_; }
  double epsilon(Index) const override {
    return static_cast<double>(std::numeric_limits<Scalar>::epsilon());
  }

  void read(const Window& window, double* out, Index stride) const override {
    const Index count = window.rows, cols = window.cols;
    const char* start = first_ + window.first_row * row_stride_ + window.first_col * col_stride_;
    if (count > 1 && (cols < 8 || std::abs(row_stride_) < std::abs(col_stride_))) {
      for (Index j = 0; j < cols; ++j) {
        convert(start + j * col_stride_, row_stride_, count, out + j, stride);
      }
      return;
    }
    for (Index i = 0; i < count; ++i) {
#if defined(__GNUC__)
      // The processor does not foresee the jump from one row of a narrow window to the next.
      for (Index j = 0; cols < cols_ && i + 2 < count && j < std::min<Index>(cols, 256); j += 8) {
        __builtin_prefetch(start + (i + 2) * row_stride_ + j * col_stride_);
      }
#endif
      convert(start + i * row_stride_, col_stride_, cols, out + i * stride, 1);
    }
  }

 private:
  static void convert(const char* in, Index in_stride, Index count, double* out, Index out_stride) {
    const auto load = [](const char* address) {
      Scalar value;
      std::memcpy(&value, address, sizeof value);
      return static_cast<double>(value);
    };
    constexpr Index size = sizeof(Scalar);
    if (in_stride == size && out_stride == 1) {
      for (Index i = 0; i < count; ++i) out[i] = load(in + i * size);
    } else {
      for (Index i = 0; i < count; ++i) out[i * out_stride] = load(in + i * in_stride);
    }
  }

  const char* first_;
  Index rows_, cols_, row_stride_, col_stride_;
};

}  // namespace detail
}  // namespace orkcca
