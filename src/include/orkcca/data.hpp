// Eigen's alignment and allocator depend on compiler flags, so no Eigen object crosses into the
// compiled library: inline code here turns inputs into Data and allocates the results.
#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "orkcca/export.hpp"

namespace orkcca {

using Index = std::ptrdiff_t;
using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using MatrixView = Eigen::Map<const Eigen::MatrixXd>;
using VectorView = Eigen::Map<const Eigen::VectorXd>;

/// A read-only view of a table of numbers, one row per object. It does not own them.
class ORKCCA_API Data {
 public:
  /// Any dense Eigen matrix, map or block is viewed in place; other expressions are evaluated.
  template <class Derived>
  Data(const Eigen::DenseBase<Derived>& matrix) : rows_(matrix.rows()), cols_(matrix.cols()) {
    using Scalar = typename Derived::Scalar;
    constexpr Index size = sizeof(Scalar);
    if constexpr ((Derived::Flags & Eigen::DirectAccessBit) != 0) {
      const Derived& stored = matrix.derived();
      *this =
          Data(stored.data(), rows_, cols_, stored.rowStride() * size, stored.colStride() * size);
    } else {
      using Plain = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;
      const auto evaluated = std::make_shared<const Plain>(matrix.derived());
      *this = Data(*evaluated);
      evaluated_ = evaluated;
    }
  }

  /// Strides are in bytes, and may be negative or unaligned.
  template <class Scalar>
  Data(const Scalar* first, Index rows, Index cols, Index row_stride, Index col_stride)
      : first_(reinterpret_cast<const char*>(first)),
        rows_(rows),
        cols_(cols),
        row_stride_(row_stride),
        col_stride_(col_stride),
        convert_(&convert<Scalar>) {}

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }

  /// A model keeps its training columns' names and refuses rows that come under others.
  Data named(std::vector<std::string> column_names) const;
  const std::vector<std::string>& names() const;

  Data take_rows(const std::vector<Index>& rows) const;
  Data take_columns(const std::vector<Index>& columns) const;

  /// Writes rows [first, first + count) to `out`, each `stride` values after the last.
  void read(Index first, Index count, double* out, Index stride) const;

 private:
  template <class Scalar>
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

  const char* first_ = nullptr;
  Index rows_, cols_, row_stride_ = 0, col_stride_ = 0;
  void (*convert_)(const char*, Index, Index, double*, Index) = nullptr;
  std::shared_ptr<const std::vector<Index>> taken_rows_, taken_columns_;
  std::shared_ptr<const std::vector<std::string>> names_;
  std::shared_ptr<const void> evaluated_;
};

/// A result that owns its numbers, stored column by column.
struct Table {
  Index rows = 0, cols = 0;
  std::vector<double> values;

  MatrixView matrix() const { return {values.data(), rows, cols}; }
};

}  // namespace orkcca
