// Eigen's alignment and allocator depend on compiler flags, so no Eigen object crosses into the
// compiled library: inline code here turns inputs into Data and allocates the results.
#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "orkcca/row_source.hpp"

namespace orkcca {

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

/// A read-only view of a table of numbers, one row per object. It owns them only if they are
/// sparse, or came as a temporary matrix or an expression.
class ORKCCA_API Data {
 public:
  /// Any dense Eigen matrix, map or block is viewed in place; other expressions are evaluated.
  template <class Derived>
  Data(const Eigen::DenseBase<Derived>& matrix) {
    using Scalar = typename Derived::Scalar;
    constexpr Index size = sizeof(Scalar);
    if constexpr ((Derived::Flags & Eigen::DirectAccessBit) != 0) {
      const Derived& stored = matrix.derived();
      *this = Data(stored.data(), stored.rows(), stored.cols(), stored.rowStride() * size,
                   stored.colStride() * size);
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
      : source_(std::make_shared<const detail::DenseRows<Scalar>>(first, rows, cols, row_stride,
                                                                  col_stride)) {}

  /// A sparse matrix stays sparse. Its entries are copied.
  template <class Derived>
  Data(const Eigen::SparseMatrixBase<Derived>& matrix) {
    using Scalar = typename Derived::Scalar;
    // Each change of the storage order sorts the entries.
    const Eigen::SparseMatrix<Scalar, Eigen::ColMajor, Index> by_columns = matrix.derived();
    const Eigen::SparseMatrix<Scalar, Eigen::RowMajor, Index> by_rows = by_columns;
    SparseRows rows{by_rows.cols()};
    rows.starts.assign(by_rows.outerIndexPtr(), by_rows.outerIndexPtr() + by_rows.rows() + 1);
    for (Index at = 0; at < by_rows.nonZeros(); ++at) {
      rows.columns.push_back(static_cast<std::int32_t>(by_rows.innerIndexPtr()[at]));
      rows.values.push_back(static_cast<double>(by_rows.valuePtr()[at]));
    }
    *this = Data(std::move(rows), static_cast<double>(std::numeric_limits<Scalar>::epsilon()));
  }
  /// `epsilon` is that of the type in which the values came. Throws InvalidInput if the rows are
  /// malformed.
  explicit Data(SparseRows rows, double epsilon = 0);

  explicit Data(std::shared_ptr<const RowSource> source) : source_(std::move(source)) {}

  Index rows() const { return source_->rows(); }
  Index cols() const { return source_->cols(); }

  /// A model keeps its training columns' names and refuses rows that come under others.
  Data named(std::vector<std::string> column_names) const;
  const std::vector<std::string>& names() const;

  /// For confounds and labels: a list of levels for each column, empty if it holds plain numbers.
  /// The other columns hold positions in their lists. New rows are matched to a model by the
  /// levels' names.
  Data with_levels(std::vector<std::vector<std::string>> levels) const;
  /// No lists, or one for each column.
  const std::vector<std::vector<std::string>>& levels() const;

  /// What error messages call these rows. A Dataset sets it from the name or the position.
  Data called(std::string label) const;
  const std::string& label() const { return label_; }

  /// Ranks are judged by the precision in which the numbers came. For columns that were converted
  /// from a coarser type, this gives each one's machine epsilon. 1 leaves a column no digits.
  Data rounded_to(std::vector<double> epsilons) const;
  double epsilon(Index column) const;

  /// Marks these rows as a block of a longer table, so that errors give the row in that.
  Data starting_at(Index first_row) const;
  std::optional<Index> first_row() const { return first_row_; }
  /// What errors call a row: its place in the table that it was taken from.
  Index row_number(Index row) const;

  Data take_rows(const std::vector<Index>& rows) const;
  Data take_columns(const std::vector<Index>& columns) const;

  const RowSource& source() const { return *source_; }
  /// The same columns, with other numbers.
  Data with_source(std::shared_ptr<const RowSource> source) const;

  /// Writes rows [first, first + count) to `out`, each `stride` values after the last.
  void read(Index first, Index count, double* out, Index stride) const {
    read({first, count, 0, cols()}, out, stride);
  }
  void read(const Window& window, double* out, Index stride) const {
    source_->read(window, out, stride);
  }

 private:
  std::shared_ptr<const RowSource> source_;
  std::string label_;
  std::shared_ptr<const std::vector<std::string>> names_;
  std::shared_ptr<const std::vector<double>> epsilons_;
  std::shared_ptr<const std::vector<std::vector<std::string>>> levels_;
  std::optional<Index> first_row_;
  std::shared_ptr<const std::vector<Index>> row_numbers_;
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
