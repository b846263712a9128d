#include "features/shifted_rows.hpp"

namespace orkcca::detail {

ShiftedRows::ShiftedRows(const Data& x, const Data& y)
    : x_(x), y_(y), anchor_(Vector::Zero(cols())) {
  // The mean of a few rows, taken about the first so that a constant column becomes exactly 0.
  const Index sampled = std::min<Index>(rows(), 64);
  Vector row(cols()), sum = Vector::Zero(cols());
  for (Index i = 0; i < sampled; ++i) {
    read_raw(i * rows() / sampled, 1, row.data(), cols());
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
    read_raw(first + start, end - start, &block(0, start), height);
    for (Index i = start; i < end; ++i) {
      double* row = &block(0, i);
      for (Index j = 0; j < anchor_.size(); ++j) sum[j] += row[j] -= anchor_[j];
    }
  }
  return block;
}

void ShiftedRows::require_finite(Workers& workers) const {
  detail::require_finite(x_, "X", workers);
  detail::require_finite(y_, "Y", workers);
}

void ShiftedRows::read_raw(Index first, Index count, double* out, Index stride) const {
  x_.read(first, count, out, stride);
  y_.read(first, count, out + x_.cols(), stride);
}

}  // namespace orkcca::detail
