#include "data/columns.hpp"

#include "base/check.hpp"

namespace orkcca::detail {
namespace {

Columns of_block(const RowMatrix& rows) {
  Columns block;
  block.rows = rows.rows();
  block.anchor = block.lowest = block.highest = rows.row(0);
  block.offset = block.spread = block.epsilons = Vector::Zero(rows.cols());
  const Index cols = rows.cols();
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index j = 0; j < cols; ++j) {
      block.offset[j] += rows(i, j) - block.anchor[j];
      block.lowest[j] = std::min(block.lowest[j], rows(i, j));
      block.highest[j] = std::max(block.highest[j], rows(i, j));
    }
  }
  block.offset /= real(block.rows);
  // In units of the range, squares neither overflow nor underflow.
  const Vector range = block.highest - block.lowest, unit = inverse_or_zero(range);
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index j = 0; j < cols; ++j) {
      const double deviation = (rows(i, j) - block.anchor[j] - block.offset[j]) * unit[j];
      block.spread[j] += deviation * deviation;
    }
  }
  block.spread = block.spread.cwiseSqrt().cwiseProduct(range);
  return block;
}

}  // namespace

Vector deviation_above_rounding(const Vector& spread, const Vector& mean, const Vector& epsilons,
                                Index rows) {
  const Vector deviation = spread / std::sqrt(real(std::max<Index>(rows - 1, 1)));
  return (deviation.array() > epsilons.array() * mean.array().abs()).select(deviation, 0);
}

Vector noise_of(const Vector& deviation, const Vector& mean, const Vector& epsilons) {
  // The arithmetic that made the columns leaves some hundred rounding errors, in double precision
  // or else in single. Storing them rounded each entry by its own size.
  const Vector arithmetic =
      epsilons.unaryExpr([](double e) { return e > kEpsilon ? 1e-5 : 1e-13; });
  return arithmetic.cwiseProduct(deviation).cwiseMax(
      epsilons.cwiseProduct(deviation.cwiseMax(mean.cwiseAbs())));
}

Columns Columns::of(const Data& data, Workers& workers) {
  const Index step = std::max<Index>(rows_per_block(data.cols()), 64);
  const Index lane_rows = step * ceil_div(data.rows(), 16 * step);
  std::vector<Columns> lanes(ceil_div(data.rows(), lane_rows));
  workers.ranges(data.rows(), lane_rows, [&](Index first, Index count) {
    for (Index row = first; row < first + count; row += step) {
      workers.poll();
      lanes[first / lane_rows].merge(
          of_block(read_rows(data, row, std::min(step, first + count - row))));
    }
  });
  Columns all;
  for (const Columns& lane : lanes) all.merge(lane);
  all.names = data.names();
  all.epsilons = epsilons_of(data);
  require(all.spread.allFinite(), "the values of ", data.label(),
          " are too large to add up; rescale it");
  return all;
}

void Columns::merge(const Columns& other) {
  if (rows == 0) {
    *this = other;
    return;
  }
  const double share = real(other.rows) / real(rows + other.rows);
  const Vector step = (other.anchor - anchor) + (other.offset - offset);
  for (Index j = 0; j < count(); ++j) {
    spread[j] =
        std::hypot(std::hypot(spread[j], other.spread[j]), step[j] * std::sqrt(real(rows) * share));
  }
  offset += share * step;
  lowest = lowest.cwiseMin(other.lowest);
  highest = highest.cwiseMax(other.highest);
  epsilons = epsilons.cwiseMax(other.epsilons);
  rows += other.rows;
}

bool Columns::matches(Index other_rows, const Vector& other_mean) const {
  const Eigen::ArrayXd allowed =
      1e-6 * deviation().array() + 8 * epsilons.array() * mean().array().abs();
  return rows == other_rows && ((mean() - other_mean).array().abs() <= allowed).all();
}

void Columns::center_and_scale(RowMatrix& block, const Vector& factors) const {
  for (Index i = 0; i < block.rows(); ++i) {
    for (Index j = 0; j < count(); ++j) {
      block(i, j) = (block(i, j) - anchor[j] - offset[j]) * factors[j];
    }
  }
}

}  // namespace orkcca::detail
