// Eigen's alignment and allocator depend on compiler flags, so no Eigen object crosses into the
// compiled library: inline code here turns inputs into Data and allocates the results.
#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <cstring>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "orkcca/export.hpp"

namespace orkcca {

using Index = std::ptrdiff_t;
using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A read-only Eigen map that keeps alive the model whose numbers it shows.
template <class Plain>
class SharedView : public Eigen::Map<const Plain> {
 public:
  SharedView(const double* values, Index rows, Index cols, std::shared_ptr<const void> owner = {})
      : Eigen::Map<const Plain>(values, rows, cols), owner_(std::move(owner)) {}

 private:
  std::shared_ptr<const void> owner_;
};

using MatrixView = SharedView<Eigen::MatrixXd>;
using VectorView = SharedView<Eigen::VectorXd>;

/// A read-only view of a table of numbers, one row per object. It owns them only if they came as a
/// temporary matrix or an expression.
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
      *this = Data(Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>(matrix.derived()));
    }
  }

  template <class Derived>
  Data(Eigen::PlainObjectBase<Derived>&& temporary) {
    const auto kept = std::make_shared<const Derived>(std::move(temporary.derived()));
    *this = Data(*kept);
    owned_ = kept;
  }

  /// Strides are in bytes, and may be negative or unaligned.
  template <class Scalar>
  Data(const Scalar* first, Index rows, Index cols, Index row_stride, Index col_stride)
      : first_(reinterpret_cast<const char*>(first)),
        rows_(rows),
        cols_(cols),
        row_stride_(row_stride),
        col_stride_(col_stride),
        convert_(&convert<Scalar>),
        epsilon_(static_cast<double>(std::numeric_limits<Scalar>::epsilon())) {}

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }

  /// A model keeps its training columns' names and refuses rows that come under others.
  Data named(std::vector<std::string> column_names) const;
  const std::vector<std::string>& names() const;

  /// Ranks are judged by the precision in which the numbers came. For columns that were converted
  /// from a coarser type, this gives each one's machine epsilon.
  Data rounded_to(std::vector<double> epsilons) const;
  double epsilon(Index column) const;

  /// Marks these rows as a block of a longer table, so that errors give the row in that.
  Data starting_at(Index first_row) const;
  std::optional<Index> first_row() const { return first_row_; }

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
  Index rows_ = 0, cols_ = 0, row_stride_ = 0, col_stride_ = 0;
  void (*convert_)(const char*, Index, Index, double*, Index) = nullptr;
  std::shared_ptr<const std::vector<Index>> taken_rows_, taken_columns_;
  std::shared_ptr<const std::vector<std::string>> names_;
  double epsilon_ = 0;
  std::shared_ptr<const std::vector<double>> epsilons_;
  std::optional<Index> first_row_;
  std::shared_ptr<const void> owned_;
};

/// A result that owns its numbers, stored column by column.
struct Table {
  Index rows = 0, cols = 0;
  std::vector<double> values;

  /// A view into the table or, of a temporary one, a copy.
  MatrixView matrix() const& { return {values.data(), rows, cols}; }
  Eigen::MatrixXd matrix() const&& { return matrix(); }
};

}  // namespace orkcca
