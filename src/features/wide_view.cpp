#include "features/wide_view.hpp"

#include "data/sparse_table.hpp"
#include "linalg/products.hpp"

namespace orkcca::detail {

WideView::WideView(const Data& data, const Adjustment& adjustment, const Standardizes& standardizes,
                   Workers& workers)
    : AdjustedColumns(data, adjustment) {
  // The first columns nearly always tell the choice of scale, and else it takes a second pass.
  const Index first = std::min(data.cols(), kColumns);
  adjust(0, read_columns(data, 0, first).leftCols(first), workers);
  const bool guess = standardizes(deviation.head(first));
  scan(guess, workers);
  if (gram.size() > 0 && standardizes(deviation) != guess) scan(!guess, workers);
}

WideView::WideView(const Data& data, const Adjustment& adjustment, Matrix known_gram,
                   Workers& workers)
    : AdjustedColumns(data, adjustment) {
  gram = std::move(known_gram);
  workers.ranges(data.cols(), kRunDepth, [&](Index first, Index count) {
    adjust(first, read_columns(data, first, count).leftCols(count), workers);
  });
  units = units_of(deviation, false);
}

WideView::WideView(const Data& data, const Adjustment& adjustment, const Columns& columns,
                   bool standardize, Workers& workers)
    : AdjustedColumns(data, adjustment) {
  mean = columns.mean();
  deviation = columns.deviation();
  noise = noise_of(deviation, mean, columns.epsilons);
  units = units_of(deviation, standardize);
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

void WideView::scan(bool standardize, Workers& workers) {
  const Index n = data_.rows(), cols = data_.cols();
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
        own = units_of(deviation.segment(first + step, count), standardize);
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
