#include "features/scatter.hpp"

#include "base/check.hpp"
#include "base/memory.hpp"
#include "kernels/columns.hpp"
#include "linalg/panels.hpp"
#include "linalg/products.hpp"
#include "linalg/qr.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// Reads blocks of [X Y] less a point near their mean.
class ShiftedRows {
 public:
  ShiftedRows(const Data& x, const Data& y) : x_(x), y_(y), anchor_(Vector::Zero(cols())) {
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

  Index rows() const { return x_.rows(); }
  Index cols() const { return x_.cols() + y_.cols(); }
  const Vector& anchor() const { return anchor_; }

  /// One row per column of the result, padded with zeros to `height`. Adds the rows to `sum`.
  Matrix read(Index first, Index count, Index height, Eigen::Ref<Vector> sum) const {
    Matrix block(height, count);
    block.bottomRows(height - cols()).setZero();
    const Index cached = std::clamp<Index>(3200 / cols() / 8 * 8, 16, count + 16);
    for (Index start = 0; start < count; start += cached) {
      const Index end = std::min(start + cached, count);
      read_raw(first + start, end - start, &block(0, start), height);
      for (Index i = start; i < end; ++i) {
        double* row = &block(0, i);
        for (Index j = 0; j < anchor_.size(); ++j) sum[j] += row[j] -= anchor_[j];
      }
    }
    return block;
  }

  /// Throws the error for the first NaN or infinity, if there is one.
  void require_finite(Workers& workers) const {
    detail::require_finite(x_, "X", workers);
    detail::require_finite(y_, "Y", workers);
  }

 private:
  void read_raw(Index first, Index count, double* out, Index stride) const {
    x_.read(first, count, out, stride);
    y_.read(first, count, out + x_.cols(), stride);
  }

  const Data &x_, &y_;
  Vector anchor_;
};

/// With no more rows than columns, the centred rows are the root.
void from_rows(const ShiftedRows& source, Scatter& scatter) {
  scatter.root = source.read(0, source.rows(), source.cols(), scatter.offset).transpose();
  scatter.offset /= real(source.rows());
  scatter.root.rowwise() -= scatter.offset.transpose();
}

/// The fast way: cross-products and their Cholesky factor. Since that squares the condition number,
/// it gives up, returning false, unless it keeps about ten digits.
bool from_products(const ShiftedRows& source, Scatter& scatter, Workers& workers) {
  const Index n = source.rows(), cols = source.cols(), padded = whole_panels(cols);
  // Beside the products: the sums, and whether anything whose square is 0 was not.
  const auto add = [&](Index first, Index count, Matrix& sum) {
    // An odd number of cache lines a row spreads a column over the whole cache.
    const Matrix block = source.read(first, count, padded | kPanel, sum.col(cols));
    add_padded_self_product(block.topRows(padded), sum.leftCols(cols), workers);
    for (Index j = 0; j < cols; ++j) {
      if (sum(j, j) == 0) sum(j, cols + 1) += block.row(j).cwiseAbs().sum();
    }
    workers.report("cross-products", real(first) / real(n));
  };
  const Index step = cols <= kCachedColumns ? 8 * ceil_div(2400, padded) : 512;
  Matrix sums = sum_over(n, step, padded, cols + 2, workers, add).topRows(cols);
  if (!sums.col(cols).allFinite()) source.require_finite(workers);
  scatter.offset = sums.col(cols) / real(n);

  Indices varying;
  for (Index j = 0; j < cols; ++j) {
    if (sums(j, j) == 0 && sums(j, cols + 1) == 0) continue;
    if (!(sums(j, j) > 1e-250 && sums(j, j) < 1e250)) return false;
    varying.push_back(j);
  }
  const Index size = count_of(varying);
  const Vector lengths = sums.diagonal().cwiseSqrt();
  Matrix lower = Matrix::Zero(size, size);
  for (Index b = 0; b < size; ++b) {
    for (Index a = b; a < size; ++a) {
      const Index i = varying[a], j = varying[b];
      lower(a, b) = (sums(i, j) - sums(i, cols) * scatter.offset[j]) / lengths[i] / lengths[j];
    }
  }
  sums.resize(0, 0);
  if (!cholesky_keeps_digits(lower, workers)) return false;
  scatter.root.setZero(std::max<Index>(size, 1), cols);
  for (Index a = 0; a < size; ++a) {
    scatter.root.col(varying[a]) = lower.row(a).transpose() * lengths[varying[a]];
  }
  return true;
}

Matrix stacked(const Matrix& top, const Matrix& bottom) {
  Matrix both(top.rows() + bottom.rows(), bottom.cols());
  both.topRows(top.rows()) = top;
  both.bottomRows(bottom.rows()) = bottom;
  return both;
}

/// The sure way: a QR factorisation of [1 X Y], block by block. Its first row holds the means.
void from_reflections(const ShiftedRows& source, Scatter& scatter, Workers& workers) {
  const Index n = source.rows(), cols = source.cols(), step = std::max<Index>(1024, 4 * cols);
  const Index lane_rows = cols > 1024 ? n : step * ceil_div(n, (cols > 256 ? 4 : 8) * step);
  std::vector<Matrix> triangles(ceil_div(n, lane_rows), Matrix(0, cols + 1));
  workers.ranges(n, lane_rows, [&](Index first, Index count) {
    Matrix& triangle = triangles[first / lane_rows];
    Vector unused = Vector::Zero(cols);
    for (Index row = first; row < first + count; row += step) {
      workers.report("QR factorisation", real(row) / real(n));
      const Index rows = std::min(step, first + count - row);
      Matrix block(triangle.rows() + rows, cols + 1);
      block.topRows(triangle.rows()) = triangle;
      block.bottomLeftCorner(rows, 1).setOnes();
      block.bottomRightCorner(rows, cols) = source.read(row, rows, cols, unused).transpose();
      triangle = Qr(std::move(block), workers).r();
    }
  });
  Matrix& all = triangles[0];
  for (std::size_t lane = 1; lane < triangles.size(); ++lane) {
    all = Qr(stacked(all, triangles[lane]), workers).r();
  }
  scatter.offset = all.row(0).tail(cols) / all(0, 0);
  scatter.root = all.bottomRightCorner(all.rows() - 1, cols);
}

void require_in_range(const Scatter& scatter) {
  for (const int view : kViews) {
    require(column_norms(scatter.root_of(view)).allFinite() && scatter.mean(view).allFinite(),
            "the values of ", kViewName[view], " are too large to add up; rescale it");
    const Eigen::ArrayXd deviation = scatter.deviation(view);
    require((deviation == 0 || deviation > 1e-280).all(), "a column of ", kViewName[view],
            " varies by too little for double precision; rescale or drop it");
  }
}

}  // namespace

Scatter Scatter::of(const Data& x, const Data& y, Workers& workers) {
  require_paired(x, y);
  const Index cols = x.cols() + y.cols();
  require_memory((x.rows() > 4 * cols ? 12 : 7) * real(cols) * real(std::min(cols, x.rows())),
                 text("a linear fit on ", cols, " columns"),
                 "use fewer columns, or ORKCCA with max_rank");
  const ShiftedRows source(x, y);
  Scatter scatter{x.rows(),        {x.cols(), y.cols()}, {x.names(), y.names()},
                  source.anchor(), Vector::Zero(cols),   {}};
  if (x.rows() <= cols) {
    source.require_finite(workers);
    from_rows(source, scatter);
  } else if (!from_products(source, scatter, workers)) {
    from_reflections(source, scatter, workers);
  }
  require_in_range(scatter);
  return scatter;
}

Scatter Scatter::merged(const Scatter& other, Workers& workers) const {
  for (const int view : kViews) {
    require_columns(kViewName[view], other.cols[view], other.names[view], cols[view], names[view]);
  }
  // The difference of the means adds one row to the two roots.
  const double share = real(other.rows) / real(rows + other.rows);
  const Vector step = (other.anchor - anchor) + (other.offset - offset);
  Scatter both{
      rows + other.rows,
      cols,
      names,
      anchor,
      offset + share * step,
      stacked(stacked(root, other.root), std::sqrt(real(rows) * share) * step.transpose())};
  if (both.root.rows() > 2 * both.root.cols()) both.root = Qr(std::move(both.root), workers).r();
  require_in_range(both);
  return both;
}

Vector Scatter::deviation(int view) const {
  return deviation_above_rounding(column_norms(root_of(view)), mean(view), rows);
}

Matrix Scatter::standardized(int view) const {
  return root_of(view) * inverse_or_zero(deviation(view) * std::sqrt(real(rows - 1))).asDiagonal();
}

}  // namespace orkcca::detail
