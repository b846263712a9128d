#include "features/wide_view.hpp"

#include "data/columns.hpp"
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

WideView::WideView(const Data& data, const Standardizes& standardizes, Workers& workers)
    : mean(data.cols()), deviation(data.cols()), data_(data) {
  // The first columns nearly always tell the choice of scale, and else it takes a second pass.
  const Index first = std::min(data.cols(), kColumns);
  center(0, read_columns(data, 0, first).leftCols(first));
  const bool guess = standardizes(deviation.head(first));
  scan(guess, workers);
  if (gram.size() > 0 && standardizes(deviation) != guess) scan(!guess, workers);
}

WideView::WideView(const Data& data, Matrix known_gram, Workers& workers)
    : mean(data.cols()), deviation(data.cols()), gram(std::move(known_gram)), data_(data) {
  workers.ranges(data.cols(), kRunDepth, [&](Index first, Index count) {
    center(first, read_columns(data, first, count).leftCols(count));
  });
  units = (deviation.array() > 0).cast<double>();
}

bool WideView::center(Index first, Out block) {
  using Row = Eigen::Map<Eigen::ArrayXd>;
  const Index n = block.rows, count = block.cols;
  const Eigen::ArrayXd anchor = Row(block.at(0, 0), count);
  Eigen::ArrayXd offset = Eigen::ArrayXd::Zero(count), squares = offset;
  for (Index i = 0; i < n; ++i) offset += Row(block.at(i, 0), count) - anchor;
  offset /= real(n);
  for (Index i = 0; i < n; ++i) {
    double* __restrict row = block.at(i, 0);
    for (Index j = 0; j < count; ++j) {
      row[j] = row[j] - anchor[j] - offset[j];
      squares[j] += row[j] * row[j];
    }
  }
  mean.segment(first, count) = anchor + offset;
  const Vector epsilons =
      Vector::NullaryExpr(count, [&](Index j) { return data_.epsilon(first + j); });
  deviation.segment(first, count) =
      deviation_above_rounding(squares.sqrt(), anchor + offset, epsilons, n);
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
        if (!center(first + step, block.leftCols(count))) in_range = false;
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
