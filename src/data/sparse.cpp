#include "data/sparse.hpp"

#include "base/check.hpp"
#include "linalg/products.hpp"

namespace orkcca::detail {

Sparse::Sparse(SparseRows given, double epsilon)
    : entries_(std::make_shared<const SparseRows>(std::move(given))),
      left_(rows(), 0),
      right_(std::make_shared<const Matrix>(cols(), 0)),
      epsilon_(epsilon) {}

Sparse Sparse::of(const Data& data) {
  if (const Sparse* sparse = sparse_of(data)) return *sparse;
  SparseRows found{data.cols()};
  Vector row(data.cols());
  for (Index i = 0; i < data.rows(); ++i) {
    data.read(i, 1, row.data(), row.size());
    for (Index j = 0; j < row.size(); ++j) add_entry(found, j, row[j]);
    end_row(found);
  }
  return Sparse(std::move(found));
}

Sparse Sparse::restore(SparseRows entries, const Matrix& left, const Matrix& right) {
  try {
    require_well_formed(entries);
    require(left.rows() == entries.rows() && right.rows() == entries.cols &&
                left.cols() == right.cols(),
            "sparse rows have the wrong shape");
  } catch (const InvalidInput& error) {
    throw BadFile(text("the file is damaged: ", error.what()));
  }
  return Sparse(std::move(entries)).less(left, right);
}

void Sparse::read(const Window& window, double* out, Index stride) const {
  const auto columns = entries_->columns.begin();
  for (Index i = 0; i < window.rows; ++i) {
    const Index row = window.first_row + i;
    Eigen::Map<Vector> values(out + i * stride, window.cols);
    values.setZero();
    const auto end = columns + entries_->starts[row + 1];
    for (auto at = std::lower_bound(columns + entries_->starts[row], end, window.first_col);
         at != end && *at < window.first_col + window.cols; ++at) {
      values[*at - window.first_col] = entries_->values[at - columns];
    }
    for (Index k = 0; k < low_rank(); ++k) {
      values -= left_(row, k) * right().col(k).segment(window.first_col, window.cols);
    }
  }
}

Sparse Sparse::with_entries(SparseRows other, Matrix their_left) const {
  Sparse rows(std::move(other), epsilon_);
  rows.left_ = std::move(their_left);
  rows.right_ = right_;
  return rows;
}

Sparse Sparse::take(const Indices& rows) const {
  SparseRows some{cols()};
  append_rows(some, entries(), rows);
  return with_entries(std::move(some), take_rows(left_, rows));
}

Sparse Sparse::stacked(const Sparse& other) const {
  SparseRows all = entries();
  append_rows(all, other.entries(), sequence(other.rows()));
  return with_entries(std::move(all), detail::stacked(left_, other.left_));
}

Sparse Sparse::less(const Matrix& more_left, const Matrix& more_right) const {
  Sparse rest = *this;
  Matrix all = right();
  append_columns(all, more_right);
  append_columns(rest.left_, more_left);
  rest.right_ = std::make_shared<const Matrix>(std::move(all));
  return rest;
}

Indices Sparse::full_columns(const Vector& shift) const {
  Indices counts(cols()), full;
  for (const Index column : entries_->columns) ++counts[column];
  for (Index j = 0; j < cols(); ++j) {
    if (2 * counts[j] > rows() && shift[j] != 0) full.push_back(j);
  }
  return full;
}

SparseRows Sparse::shifted_entries(const Vector& shift, const Indices& full,
                                   const Vector& factors) const {
  SparseRows moved{cols()};
  moved.columns.reserve(entries_->values.size());
  moved.values.reserve(entries_->values.size());
  for (Index row = 0; row < rows(); ++row) {
    auto next = full.begin();
    const auto add_absent = [&](Index end) {
      for (; next != full.end() && *next < end; ++next) {
        add_entry(moved, *next, -shift[*next] * factors[*next]);
      }
    };
    each_entry(entries(), row, [&](Index column, double value) {
      add_absent(column);
      if (next != full.end() && *next == column) value -= shift[*next++];
      add_entry(moved, column, value * factors[column]);
    });
    add_absent(cols());
    end_row(moved);
  }
  return moved;
}

Sparse Sparse::standardized(const Vector& shift, const Indices& full, const Vector& factors) const {
  Vector implicit = shift.cwiseProduct(factors);
  for (const Index column : full) implicit[column] = 0;
  return Sparse(shifted_entries(shift, full, factors), epsilon_)
      .less(Vector::Ones(rows()), implicit)
      .less(left_, factors.asDiagonal() * right());
}

Matrix Sparse::times(In b, Workers& workers) const {
  Matrix result = product(entries(), b, workers);
  add_product(-1, left_, product(right().transpose(), b, workers), result, workers);
  return result;
}

Matrix Sparse::transposed_times(In b, Workers& workers) const {
  Matrix result = transposed_product(entries(), b, workers);
  add_product(-1, right(), product(left_.transpose(), b, workers), result, workers);
  return result;
}

}  // namespace orkcca::detail
