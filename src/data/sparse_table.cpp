#include "data/sparse_table.hpp"

#include "linalg/products.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {

SparseTable::SparseTable(Sparse rows, Workers& workers)
    : rows_(std::move(rows)),
      simd_(&simd_for(workers)),
      right_(std::make_shared<const RowMatrix>(padded_rows(rows_.right()))),
      inner_(product(rows_.right().transpose(), rows_.right(), workers)) {
  measure();
}

SparseTable::SparseTable(const SparseTable& like, Sparse rows)
    : rows_(std::move(rows)), simd_(like.simd_), right_(like.right_), inner_(like.inner_) {
  measure();
}

SparseTable SparseTable::of_others(const Sparse& rows, const Vector& shift, const Indices& full,
                                   const Vector& factors) const {
  // Residuals that were dense have all in their entries.
  Matrix left = Matrix::Zero(rows.rows(), rows_.low_rank());
  left.col(0).setOnes();
  left.middleCols(1, rows.low_rank()) = rows.left();
  return {*this, rows_.with_entries(rows.shifted_entries(shift, full, factors), std::move(left))};
}

void SparseTable::measure() {
  const Index n = rows_.rows();
  through_.resize(n, inner_.cols());
  multiply(*simd_, rows_.entries(), 0, *right_, through_);
  squares_ = sizes_ = Vector::Zero(n);
  for (Index i = 0; i < n; ++i) {
    each_entry(rows_.entries(), i, [&](Index, double value) {
      squares_[i] += value * value;
      sizes_[i] += std::abs(value);
    });
  }
  // Term by term as in products(), so that equal rows lie at a distance of exactly 0.
  for (Index k = 0; k < inner_.cols(); ++k) {
    for (Index l = 0; l < inner_.cols(); ++l)
      through_.col(k) -= inner_(l, k) / 2 * rows_.left().col(l);
    squares_ -= 2 * rows_.left().col(k).cwiseProduct(through_.col(k));
  }
}

void SparseTable::products(const Vector& row, Vector& along, double* out) const {
  for (Index k = 0; k < along.size(); ++k) along[k] = rows_.right().col(k).dot(row);
  for (Index i = 0; i < rows_.rows(); ++i) {
    double sum = -rows_.left().row(i).dot(along);
    each_entry(rows_.entries(), i, [&](Index column, double value) { sum += value * row[column]; });
    out[i] = sum;
  }
}

void SparseTable::distances(Vector& row, double* out) const {
  for (Index k = 0; k < rows_.low_rank(); ++k) row += rows_.left()(0, k) * rows_.right().col(k);
  const double from_zeros = row.lpNorm<1>();
  for (Index i = 0; i < rows_.rows(); ++i) {
    double sum = from_zeros;
    each_entry(rows_.entries(), i, [&](Index column, double value) {
      sum += std::abs(row[column] - value) - std::abs(row[column]);
    });
    out[i] = std::max(sum, 0.0);
  }
}

SparseTable::Group::Group(const SparseTable& table, const Indices& rows)
    : index_(table.rows_.entries(), rows),
      left_(take_rows(table.rows_.left(), rows)),
      through_(take_rows(table.through_, rows)),
      squares_(take_rows(table.squares_, rows)),
      sizes_(take_rows(table.sizes_, rows)) {}

void SparseTable::Group::products(const SparseTable& other, Index row, double* out) const {
  Eigen::Map<Vector> sums(out, squares_.size());
  sums.setZero();
  each_entry(other.rows_.entries(), row, [&](Index column, double value) {
    index_.each(column, [&](Index i, double own) { out[i] += own * value; });
  });
  for (Index k = 0; k < left_.cols(); ++k) {
    sums -= left_.col(k) * other.through_(row, k) + through_.col(k) * other.rows_.left()(row, k);
  }
}

void SparseTable::Group::distances(const SparseTable& other, Index row, double* out) const {
  Eigen::Map<Vector> sums(out, sizes_.size());
  sums.setZero();
  each_entry(other.rows_.entries(), row, [&](Index column, double value) {
    index_.each(column, [&](Index i, double own) {
      if (own * value > 0) out[i] += std::min(std::abs(own), std::abs(value));
    });
  });
  sums = (sizes_.array() + other.sizes_[row] - 2 * sums.array()).max(0.0);
}

}  // namespace orkcca::detail
