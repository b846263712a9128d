#include "features/adjusted_columns.hpp"

#include "base/check.hpp"
#include "linalg/panels.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {

AdjustedColumns::AdjustedColumns(const Data& data, const Adjustment& adjustment)
    : mean(data.cols()),
      deviation(data.cols()),
      noise(data.cols()),
      units(data.cols()),
      slopes(data.cols(), adjustment.confounds().cols()),
      data_(data),
      adjustment_(&adjustment) {}

RowMatrix AdjustedColumns::read_columns(const Data& data, Index first, Index count) {
  RowMatrix block(data.rows(), whole_panels(count) | kPanel);
  data.read({0, data.rows(), first, count}, block.data(), block.cols());
  return block;
}

bool AdjustedColumns::adjust(Index first, Out block, Workers& workers) {
  using Row = Eigen::Map<Eigen::ArrayXd>;
  const Index n = block.rows, count = block.cols;
  const Vector weights = or_ones(adjustment_->weights(), n),
               roots = or_ones(adjustment_->roots(), n);
  const SampleSize size(n, weights);
  Index heaviest = 0;
  weights.maxCoeff(&heaviest);
  const Eigen::ArrayXd anchor = Row(block.at(heaviest, 0), count);
  Eigen::ArrayXd offset = Eigen::ArrayXd::Zero(count), squares = offset;
  simd_for(workers).center({block.data, block.stride, n, count, weights.data(), roots.data(),
                            anchor.data(), size.sum, offset.data(), squares.data()});
  auto own = deviation.segment(first, count);
  mean.segment(first, count) = anchor + offset;
  const Vector epsilons =
      Vector::NullaryExpr(count, [&](Index j) { return data_.epsilon(first + j); });
  own = deviation_above_rounding(squares.sqrt(), anchor + offset, epsilons, size);
  noise.segment(first, count) = noise_of(own, anchor + offset, epsilons);
  if (slopes.cols() > 0) {
    const Matrix taken = adjustment_->remove_confounds(block, workers).transpose();
    slopes.middleRows(first, count) = taken;
    Eigen::ArrayXd left = squares - taken.rowwise().squaredNorm().array();
    if (!(left >= kSafeDifference * squares).all()) {
      slopes.middleRows(first, count) += adjustment_->remove_confounds(block, workers).transpose();
      left.setZero();
      for (Index i = 0; i < n; ++i) left += Row(block.at(i, 0), count).square();
    }
    left = left.sqrt() / size.unit_length();
    own = (own.array() > 0 && left > noise.segment(first, count).array()).select(left, 0);
  }
  for (Index j = 0; j < count; ++j) {
    if (squares[j] > 1e-140 && squares[j] < 1e140) continue;
    for (Index i = 0; i < n; ++i) {
      if (*block.at(i, j) != 0) return false;
    }
  }
  return true;
}

Matrix AdjustedColumns::features(bool standardize, Workers& workers) {
  Matrix all(data_.rows(), data_.cols());
  prefer_huge_pages(all.data(), all.size());
  std::atomic<bool> in_range{true};
  // Threads that touch the same huge page would wait for each other.
  const Index stretch = kColumns * std::clamp<Index>(all.cols() / (16 * kColumns), 1, 16);
  workers.ranges(all.cols(), stretch, [&](Index start, Index width) {
    for (Index first = start; first < start + width; first += kColumns) {
      workers.report("reading the rows", real(first) / real(all.cols()));
      const Index count = std::min(kColumns, start + width - first);
      RowMatrix block = read_columns(data_, first, count);
      if (!adjust(first, block.leftCols(count), workers)) in_range = false;
      units.segment(first, count) = units_of(deviation.segment(first, count), standardize);
      // So many rows of the block stay in the nearest cache while they are turned into columns.
      for (Index i = 0; i < all.rows(); i += 4 * kPanel) {
        const Index height = std::min(4 * kPanel, all.rows() - i);
        all.block(i, first, height, count) =
            block.block(i, 0, height, count) * units.segment(first, count).asDiagonal();
      }
    }
  });
  if (!in_range) require_finite(data_, workers);
  require(in_range, "the variances of ", data_.label(),
          " are beyond the range of double precision; rescale it");
  return all;
}

}  // namespace orkcca::detail
