#include "features/cross_products.hpp"

#include "data/adjustment.hpp"
#include "linalg/products.hpp"

namespace orkcca::detail {
namespace {

// The two below give the lower triangle of the products, and beside it a column each: the sums, the
// squares in double precision, and whether anything whose square is 0 was not.

Matrix sparse_sums(const SparseRows& rows, const Vector& roots, Workers& workers) {
  // A block of rows is read once for each of their entries, so it should stay in the cache. But
  // each block also goes through all the sums.
  const Index entries = std::max<Index>(1 << 18, rows.cols * rows.cols / 64);
  const Index step = ceil_div(rows.rows(), 1 + count_of(rows.values) / entries);
  Matrix all = zeros(rows.cols, rows.cols + 3, workers);
  for (Index start = 0; start < rows.rows(); start += step) {
    workers.report("cross-products", real(start) / real(rows.rows()));
    const ColumnIndex index(rows, sequence(std::min(step, rows.rows() - start), start));
    workers.ranges(rows.cols, 16, [&](Index first, Index count) {
      for (Index j = first; j < first + count; ++j) {
        each_lower_term(rows, index, start, j,
                        [sum = &all(0, j)](Index i, double term) { sum[i] += term; });
        double sum = 0, any = 0;
        index.each(j, [&](Index row, double value) {
          sum += roots[start + row] * value;
          any = 1;
        });
        all(j, rows.cols) += sum;
        all(j, rows.cols + 2) += any;
      }
    });
  }
  return all;
}

template <class T>
Matrix dense_sums(const ShiftedRows& source, Workers& workers) {
  const Index n = source.rows(), cols = source.cols();
  const Index padded = kPanelOf<T> * ceil_div(cols, kPanelOf<T>);
  const Index sums = cols, unseen = cols + 2;
  const auto add = [&](Index first, Index count, Matrix& sum) {
    Packed<T> run;
    // Large products are worked on by all threads at once, and then so is the reading.
    const Index share = cols < 500 ? kRunDepth : kRunDepth / 8;
    Matrix shares = Matrix::Zero(padded, 2 * kRunDepth / share);
    for (Index row = first; row < first + count; row += kRunDepth) {
      workers.report("cross-products", real(row) / real(n));
      run.resize(std::min(kRunDepth, first + count - row), cols);
      workers.ranges(run.depth(), share, [&](Index step, Index rows) {
        const Index own = 2 * (step / share);
        source.pack(row + step, rows, run, step, &shares(0, own), &shares(0, own + 1));
      });
      add_self_product(1, run, sum.topLeftCorner(cols, cols), workers);
      for (Index j = 0; j < cols; ++j) {
        if (sum(j, j) != 0) continue;
        bool any = false;
        for (Index t = 0; t < run.depth(); ++t) any |= run.at(0, j)[t * kPanelOf<T>] != 0;
        sum(j, unseen) += any;
      }
    }
    for (Index own = 0; own < shares.cols(); ++own) sum.col(sums + own % 2) += shares.col(own);
  };
  // Whole runs, in enough pieces for the threads.
  const Index piece = kRunDepth * std::clamp<Index>(n / (16 * kRunDepth), cols < 32 ? 8 : 1, 16);
  return sum_over(n, piece, padded, cols + 3, workers, add, 1 << 19);
}

}  // namespace

std::optional<CrossProducts> CrossProducts::of(const ShiftedRows& source, Precision precision,
                                               Workers& workers) {
  const Index cols = source.cols(), sums = cols, squares = cols + 1, unseen = cols + 2;
  const std::optional<SparseRows> sparse = source.sparse();
  const bool single = precision == Precision::single && !sparse;
  Matrix all = sparse   ? sparse_sums(*sparse, source.roots(0, source.rows()), workers)
               : single ? dense_sums<float>(source, workers)
                        : dense_sums<double>(source, workers);
  if (!all.col(sums).allFinite()) source.require_finite(workers);

  // Any square that counts beside the whole is then a normal number.
  const double least = single ? 1e-20 : 1e-250;
  const Eigen::ArrayXd own = all.diagonal().head(cols), exact = all.col(squares).head(cols);
  if (!((own == 0 && all.col(unseen).head(cols).array() == 0) || (own > least && own < 1 / least))
           .all()) {
    return {};
  }
  CrossProducts found;
  found.mean = Adjustment(size_of(source.data()))
                   .center_products(all.topLeftCorner(cols, cols), all.col(sums).head(cols));
  // A column that strays far from its anchor loses the digits that centring cancels.
  const Eigen::ArrayXd units = inverse_or_zero(all.diagonal().head(cols));
  if (!(own * units < 1e3 && (own == 0 || units > 0)).all()) return {};
  if (single) {
    const Eigen::ArrayXd errors = (own - exact) * units;
    found.rounding +=
        std::sqrt(errors.square().sum() / real(std::max<Index>((own > 0).count(), 1)));
  }
  if (all.rows() == cols) {
    all.conservativeResize(cols, cols);
    found.sums = std::move(all);
  } else {
    found.sums = filled(cols, cols, workers, [&](Index j, Eigen::Ref<Vector> column) {
      column.tail(cols - j) = all.col(j).segment(j, cols - j);
    });
  }
  mirror_lower(found.sums, workers);
  return found;
}

Matrix scaled_products(const Matrix& sums, const Indices& rows, const Indices& cols,
                       const Vector& factors, Workers& workers) {
  const Vector down = take_rows(factors, rows);
  return filled(count_of(rows), count_of(cols), workers, [&](Index j, Eigen::Ref<Vector> column) {
    const double *from = &sums(0, cols[j]), factor = factors[cols[j]];
    for (Index i = 0; i < column.size(); ++i) column[i] = from[rows[i]] * down[i] * factor;
  });
}

Matrix lower_products(const Matrix& sums, const Indices& columns, const Vector& factors,
                      Workers& workers) {
  Matrix lower = scaled_products(sums, columns, columns, factors, workers);
  lower.triangularView<Eigen::StrictlyUpper>().setZero();
  return lower;
}

}  // namespace orkcca::detail
