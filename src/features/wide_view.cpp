#include "features/wide_view.hpp"

#include "data/sparse_table.hpp"
#include "linalg/products.hpp"

namespace orkcca::detail {
namespace {

/// How many columns are read at a time. With the padding, a row of them is an odd number of cache
/// lines, which spreads a column over the whole cache.
constexpr Index kColumns = 128;

RowMatrix read_columns(const Data& data, Index first, Index count) {
  RowMatrix block(data.rows(), whole_panels(count) | kPanel);
  data.read({0, data.rows(), first, count}, block.data(), block.cols());
  return block;
}

}  // namespace

WideView::WideView(const Data& data, const Adjustment& adjustment)
    : mean(data.cols()),
      deviation(data.cols()),
      noise(data.cols()),
      slopes(data.cols(), adjustment.confounds().cols()),
      data_(data),
      adjustment_(&adjustment) {}

WideView::WideView(const Data& data, const Adjustment& adjustment, const Standardizes& standardizes,
                   Workers& workers)
    : WideView(data, adjustment) {
  // The first columns nearly always tell the choice of scale, and else it takes a second pass.
  const Index first = std::min(data.cols(), kColumns);
  adjust(0, read_columns(data, 0, first).leftCols(first), workers);
  const bool guess = standardizes(deviation.head(first));
  scan(guess, workers);
  if (gram.size() > 0 && standardizes(deviation) != guess) scan(!guess, workers);
}

WideView::WideView(const Data& data, const Adjustment& adjustment, Matrix known_gram,
                   Workers& workers)
    : WideView(data, adjustment) {
  gram = std::move(known_gram);
  workers.ranges(data.cols(), kRunDepth, [&](Index first, Index count) {
    adjust(first, read_columns(data, first, count).leftCols(count), workers);
  });
  units = (deviation.array() > 0).cast<double>();
}

WideView::WideView(const Data& data, const Adjustment& adjustment, const Columns& columns,
                   bool standardize, Workers& workers)
    : WideView(data, adjustment) {
  mean = columns.mean();
  deviation = columns.deviation();
  noise = noise_of(deviation, mean, columns.epsilons);
  units = standardize ? inverse_or_zero(deviation) : Vector((deviation.array() > 0).cast<double>());
  gram = adjustment.weighed(sparse_products(nullptr, workers));
  if (adjustment.roots().size() > 0) gram *= adjustment.roots().asDiagonal();
  if (!(gram.trace() > 1e-140 && gram.trace() < 1e140)) gram.resize(0, 0);
}

/// With no other rows, the lower triangle of the training rows' own.
Matrix WideView::sparse_products(const Data* rows, Workers& workers) const {
  const Sparse& training = *sparse_of(data_);
  const Indices full = training.full_columns(mean);
  const SparseTable own(training.standardized(mean, full, units), workers);
  const SparseTable others = rows ? own.of_others(Sparse::of(*rows), mean, full, units) : own;
  Matrix products = zeros(others.rows().rows(), data_.rows(), workers);
  workers.ranges(products.rows(), kRunDepth, [&](Index first, Index count) {
    workers.report("Gram matrix", real(first) / real(products.rows()));
    const SparseTable::Group group(others, sequence(count, first));
    for (Index j = 0; j < (rows ? data_.rows() : first + count); ++j) {
      group.products(own, j, &products(first, j));
    }
  });
  return products;
}

bool WideView::adjust(Index first, Out block, Workers& workers) {
  using Row = Eigen::Map<Eigen::ArrayXd>;
  const Index n = block.rows, count = block.cols;
  const Vector weights = or_ones(adjustment_->weights(), n),
               roots = or_ones(adjustment_->roots(), n);
  const SampleSize size(n, weights);
  Index heaviest = 0;
  weights.maxCoeff(&heaviest);
  const Eigen::ArrayXd anchor = Row(block.at(heaviest, 0), count);
  Eigen::ArrayXd offset = Eigen::ArrayXd::Zero(count), squares = offset;
  for (Index i = 0; i < n; ++i) offset += weights[i] * (Row(block.at(i, 0), count) - anchor);
  offset /= size.sum;
  for (Index i = 0; i < n; ++i) {
    double* __restrict row = block.at(i, 0);
    const double root = roots[i];
    for (Index j = 0; j < count; ++j) {
      row[j] = root * (row[j] - anchor[j] - offset[j]);
      squares[j] += row[j] * row[j];
    }
  }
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

void WideView::scan(bool standardize, Workers& workers) {
  const Index n = data_.rows(), cols = data_.cols();
  units.resize(cols);
  std::atomic<bool> in_range{true};
  const auto add = [&](Index start, Index width, Matrix& sum) {
    Panels run;
    for (Index first = start; first < start + width && in_range; first += kRunDepth) {
      workers.report("Gram matrix", real(first) / real(cols));
      run.resize(std::min(kRunDepth, start + width - first), n);
      workers.ranges(run.depth(), n < 400 ? kRunDepth : kColumns, [&](Index step, Index count) {
        RowMatrix block = read_columns(data_, first + step, count);
        if (!adjust(first + step, block.leftCols(count), workers)) in_range = false;
        auto own = units.segment(first + step, count);
        own = inverse_or_zero(deviation.segment(first + step, count));
        if (!standardize) own = (own.array() > 0).cast<double>();
        if (!own.isOnes(0)) block.leftCols(count).array().rowwise() *= own.transpose().array();
        run.fill(step, 0, block.leftCols(count).transpose());
      });
      add_self_product(1, run, sum, workers);
    }
  };
  gram = sum_over(cols, 4 * kRunDepth, n, n, workers, add, 1 << 20);
  if (in_range) return;
  require_finite(data_, workers);
  gram.resize(0, 0);
}

RowMatrix WideView::read_centered(const Data& rows, Index first, Index count) const {
  RowMatrix block = read_columns(rows, first, count);
  block.leftCols(count).rowwise() -= mean.segment(first, count).transpose();
  return block;
}

Matrix WideView::gram_with(const Data& rows, Workers& workers) const {
  if (sparse_of(data_)) return sparse_products(&rows, workers);
  const auto add = [&](Index first, Index count, Matrix& sum) {
    RowMatrix others = read_centered(rows, first, count);
    others.leftCols(count).array().rowwise() *=
        units.segment(first, count).transpose().array().square();
    add_product(1, others.leftCols(count),
                read_centered(data_, first, count).leftCols(count).transpose(), sum, workers);
  };
  return sum_over(data_.cols(), kColumns, rows.rows(), data_.rows(), workers, add);
}

}  // namespace orkcca::detail
