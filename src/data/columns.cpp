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
  // Stretches of columns, each in lanes of rows, each of those in blocks that stay in the cache.
  constexpr Index kStretch = 512;
  const Index step = rows_per_block(std::min(data.cols(), kStretch)),
              stretches = ceil_div(data.cols(), kStretch);
  const Index lane_rows = step * ceil_div(data.rows(), ceil_div(16, stretches) * step);
  const Index lanes = ceil_div(data.rows(), lane_rows);
  std::vector<Columns> parts(stretches * lanes);
  workers.each(count_of(parts), [&](Index task) {
    const Index first = task % lanes * lane_rows, end = std::min(first + lane_rows, data.rows());
    const Index col = task / lanes * kStretch;
    for (Index row = first; row < end; row += step) {
      workers.poll();
      RowMatrix block(std::min(step, end - row), std::min(kStretch, data.cols() - col));
      data.read({row, block.rows(), col, block.cols()}, block.data(), block.cols());
      parts[task].merge(of_block(block));
    }
  });
  Columns all;
  all.rows = data.rows();
  for (Index stretch = 0; stretch < stretches; ++stretch) {
    Columns& own = parts[stretch * lanes];
    for (Index lane = 1; lane < lanes; ++lane) own.merge(parts[stretch * lanes + lane]);
    for (Vector Columns::* member : {&Columns::anchor, &Columns::offset, &Columns::spread,
                                     &Columns::lowest, &Columns::highest}) {
      (all.*member).resize(data.cols());
      (all.*member).segment(stretch * kStretch, own.count()) = own.*member;
    }
  }
  if (!all.mean().allFinite()) require_finite(data, workers);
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
    spread[j] = length(
        Eigen::Vector3d(spread[j], other.spread[j], step[j] * std::sqrt(real(rows) * share)));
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
