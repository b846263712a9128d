#include "data/columns.hpp"

#include "base/check.hpp"
#include "data/sparse.hpp"
#include "linalg/products.hpp"

namespace orkcca::detail {
namespace {

/// The share of a sum of squares under which a difference from it may be all rounding.
constexpr double kLostInDifference = 1e-12;

Columns of_block(const RowMatrix& rows, const Vector& given) {
  const Vector weights = or_ones(given, rows.rows());
  Columns block;
  block.size = SampleSize(rows.rows(), given);
  Index heaviest = 0;
  weights.maxCoeff(&heaviest);
  block.anchor = block.lowest = block.highest = rows.row(heaviest);
  block.offset = block.spread = block.epsilons = Vector::Zero(rows.cols());
  const Index cols = rows.cols();
  for (Index i = 0; i < rows.rows(); ++i) {
    const double weight = weights[i];
    for (Index j = 0; j < cols; ++j) {
      block.offset[j] += weight * (rows(i, j) - block.anchor[j]);
      block.lowest[j] = std::min(block.lowest[j], rows(i, j));
      block.highest[j] = std::max(block.highest[j], rows(i, j));
    }
  }
  block.offset /= block.size.sum;
  // In units of the range, squares neither overflow nor underflow.
  const Vector range = block.highest - block.lowest, unit = inverse_or_zero(range);
  for (Index i = 0; i < rows.rows(); ++i) {
    const double weight = weights[i];
    for (Index j = 0; j < cols; ++j) {
      const double deviation = (rows(i, j) - block.anchor[j] - block.offset[j]) * unit[j];
      block.spread[j] += weight * deviation * deviation;
    }
  }
  block.spread = block.spread.cwiseSqrt().cwiseProduct(range);
  return block;
}

/// Stretches of columns, each in lanes of rows, each of those in blocks that stay in the cache.
Columns of_dense(const Data& data, const Vector& weights, Workers& workers) {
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
      parts[task].merge(of_block(block, weights_in(weights, row, block.rows())));
    }
  });
  Columns all;
  for (Index stretch = 0; stretch < stretches; ++stretch) {
    Columns& own = parts[stretch * lanes];
    for (Index lane = 1; lane < lanes; ++lane) own.merge(parts[stretch * lanes + lane]);
    for (Vector Columns::* member : {&Columns::anchor, &Columns::offset, &Columns::spread,
                                     &Columns::lowest, &Columns::highest}) {
      (all.*member).resize(data.cols());
      (all.*member).segment(stretch * kStretch, own.count()) = own.*member;
    }
  }
  return all;
}

Columns of_entries(const SparseRows& entries, const Vector& weights) {
  const auto each = [&](const auto& visit) {
    for (Index i = 0; i < entries.rows(); ++i) {
      each_entry(entries, i, [&](Index j, double value) { visit(j, value, weights[i]); });
    }
  };
  Columns all;
  all.anchor = all.offset = all.spread = Vector::Zero(entries.cols);
  all.highest = -(all.lowest = Vector::Constant(entries.cols, HUGE_VAL));
  Vector of_zeros = Vector::Constant(entries.cols, weights.sum());
  Indices counts(entries.cols);
  each([&](Index j, double value, double weight) {
    all.lowest[j] = std::min(all.lowest[j], value);
    all.highest[j] = std::max(all.highest[j], value);
    of_zeros[j] -= weight;
    if (++counts[j] == entries.rows()) all.anchor[j] = value;
  });
  for (Index j = 0; j < entries.cols; ++j) {
    const bool full = counts[j] == entries.rows();
    of_zeros[j] = full ? 0 : std::max(of_zeros[j], 0.0);
    if (full) continue;
    all.lowest[j] = std::min(all.lowest[j], 0.0);
    all.highest[j] = std::max(all.highest[j], 0.0);
  }
  each([&](Index j, double value, double weight) {
    all.offset[j] += weight * (value - all.anchor[j]);
  });
  all.offset /= weights.sum();
  const Vector range = all.highest - all.lowest, unit = inverse_or_zero(range);
  all.spread = of_zeros.cwiseProduct(all.offset.cwiseProduct(unit).cwiseAbs2());
  each([&](Index j, double value, double weight) {
    const double deviation = (value - all.anchor[j] - all.offset[j]) * unit[j];
    all.spread[j] += weight * deviation * deviation;
  });
  all.spread = all.spread.cwiseSqrt().cwiseProduct(range);
  return all;
}

Columns of_sparse(const Sparse& rows, const Vector& weights, Workers& workers) {
  Columns all = of_entries(rows.entries(), weights);
  if (rows.low_rank() == 0) return all;
  const Vector mean = product(rows.left().transpose(), weights, workers) / weights.sum();
  const Matrix left = rows.left().rowwise() - mean.transpose(),
               weighted = weights.asDiagonal() * left;
  // |s - L r|^2 is |s|^2 - r'(2 L's - L'L r).
  Matrix terms = 2 * transposed_product(rows.entries(), weighted, workers);
  add_product(-1, rows.right(), product(left.transpose(), weighted, workers), terms, workers);
  const Eigen::ArrayXd before = all.spread.array().square(),
                       after = before - terms.cwiseProduct(rows.right()).rowwise().sum().array();
  all.spread = (after > kLostInDifference * before).select(after.sqrt(), 0);
  all.offset -= product(rows.right(), mean, workers);
  return all;
}

}  // namespace

double deviation_above_rounding(double spread, double mean, double epsilon,
                                const SampleSize& size) {
  const double deviation =
      spread / std::sqrt(size.rows > 1 ? (size.total() - 1) / size.scale() : size.sum);
  return deviation > epsilon * std::abs(mean) && epsilon < 1 ? deviation : 0;
}

Vector deviation_above_rounding(const Vector& spread, const Vector& mean, const Vector& epsilons,
                                const SampleSize& given) {
  return Vector::NullaryExpr(spread.size(), [&, size = given](Index j) {
    return deviation_above_rounding(spread[j], mean[j], epsilons[j], size);
  });
}

double noise_of(double deviation, double mean, double epsilon) {
  // The arithmetic that made the column leaves some hundred rounding errors, in double precision
  // or else in single. Storing it rounded each entry by its own size.
  const double arithmetic = epsilon > kEpsilon ? 1e-5 : 1e-13;
  return std::max(arithmetic * deviation, epsilon * std::max(deviation, std::abs(mean)));
}

Vector noise_of(const Vector& deviation, const Vector& mean, const Vector& epsilons) {
  return Vector::NullaryExpr(mean.size(),
                             [&](Index j) { return noise_of(deviation[j], mean[j], epsilons[j]); });
}

Columns Columns::of(const Data& data, Workers& workers, const Vector& weights) {
  const Sparse* sparse = sparse_of(data);
  Columns all = sparse ? of_sparse(*sparse, or_ones(weights, data.rows()), workers)
                       : of_dense(data, weights, workers);
  all.size = SampleSize(data.rows(), weights);
  if (!all.mean().allFinite()) require_finite(data, workers);
  all.names = data.names();
  all.epsilons = epsilons_of(data);
  require(all.spread.allFinite(), "the values of ", data.label(),
          " are too large to add up; rescale it");
  return all;
}

void Columns::merge(const Columns& other) {
  if (size.rows == 0) {
    *this = other;
    return;
  }
  const double share = other.size.sum / (size.sum + other.size.sum);
  const Vector step = (other.anchor - anchor) + (other.offset - offset);
  for (Index j = 0; j < count(); ++j) {
    spread[j] =
        length(Eigen::Vector3d(spread[j], other.spread[j], step[j] * std::sqrt(size.sum * share)));
  }
  offset += share * step;
  lowest = lowest.cwiseMin(other.lowest);
  highest = highest.cwiseMax(other.highest);
  epsilons = epsilons.cwiseMax(other.epsilons);
  size += other.size;
}

bool Columns::matches(Index other_rows, const Vector& other_mean) const {
  const Eigen::ArrayXd allowed =
      1e-6 * deviation().array() + 8 * epsilons.array() * mean().array().abs();
  return size.rows == other_rows && ((mean() - other_mean).array().abs() <= allowed).all();
}

void Columns::center_and_scale(RowMatrix& block, const Vector& factors) const {
  for (Index i = 0; i < block.rows(); ++i) {
    for (Index j = 0; j < count(); ++j) {
      block(i, j) = (block(i, j) - anchor[j] - offset[j]) * factors[j];
    }
  }
}

}  // namespace orkcca::detail
