#include "features/shifted_rows.hpp"

namespace orkcca::detail {

ShiftedRows::ShiftedRows(const Dataset& data)
    : data_(data), anchor_(Vector::Zero(column_starts(data).back())) {
  // The mean of a few rows, taken about the first so that a constant column becomes exactly 0.
  const Index sampled = std::min<Index>(rows(), 64);
  Vector row(cols()), sum = Vector::Zero(cols());
  for (Index i = 0; i < sampled; ++i) {
    read_joined(data_, i * rows() / sampled, 1, row.data(), cols());
    if (i == 0) anchor_ = row;
    sum += (row - anchor_) / real(sampled);
  }
  anchor_ += sum;
}

Matrix ShiftedRows::read(Index first, Index count, Index height, Eigen::Ref<Vector> sum) const {
  Matrix block(height, count);
  block.bottomRows(height - cols()).setZero();
  constexpr Index kCachedRows = 64;
  for (Index start = 0; start < count; start += kCachedRows) {
    const Index end = std::min(start + kCachedRows, count);
    read_joined(data_, first + start, end - start, &block(0, start), height);
    for (Index i = start; i < end; ++i) {
      double* row = &block(0, i);
      for (Index j = 0; j < anchor_.size(); ++j) sum[j] += row[j] -= anchor_[j];
    }
  }
  return block;
}

void ShiftedRows::require_finite(Workers& workers) const {
  for (Index view = 0; view < data_.size(); ++view) detail::require_finite(data_[view], workers);
}

}  // namespace orkcca::detail
