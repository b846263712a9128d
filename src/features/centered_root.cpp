#include "features/centered_root.hpp"

#include "data/adjustment.hpp"
#include "linalg/products.hpp"
#include "linalg/qr.hpp"
#include "linalg/semidefinite.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

constexpr Index kLanes = 8;

/// The R of a QR factorisation of n rows that come a block at a time, from rows_of(lane, first,
/// count). Calls with the same lane come in turn.
Matrix tall_triangle(Index n, Index cols, Workers& workers,
                     const std::function<Matrix(Index, Index, Index)>& rows_of) {
  const Index step = std::max<Index>(cols < 32 ? 256 : 1024, 4 * cols);
  const Index lanes = cols > 1024 ? 1 : cols > 256 ? kLanes / 2 : kLanes;
  const Index lane_rows = step * ceil_div(n, lanes * step);
  std::vector<Matrix> triangles(ceil_div(n, lane_rows), Matrix(0, cols));
  workers.ranges(n, lane_rows, [&](Index first, Index count) {
    const Index lane = first / lane_rows;
    for (Index row = first; row < first + count; row += step) {
      workers.report("QR factorisation", real(row) / real(n));
      Matrix both =
          stacked(triangles[lane], rows_of(lane, row, std::min(step, first + count - row)));
      triangles[lane] = Qr(std::move(both), workers).r();
    }
  });
  for (std::size_t lane = 1; lane < triangles.size(); ++lane) {
    triangles[0] = Qr(stacked(triangles[0], triangles[lane]), workers).r();
  }
  return std::move(triangles[0]);
}

/// Cross-products as correlations.
struct Correlations {
  explicit Correlations(const CrossProducts& of)
      : products(of),
        lengths(of.sums.diagonal().cwiseSqrt()),
        to_unit(inverse_or_zero(lengths)),
        varying(positive_among(lengths)) {}

  Matrix lower(const Indices& columns, Workers& workers) const {
    return lower_products(products.sums, columns, to_unit, workers);
  }

  const CrossProducts& products;
  Vector lengths, to_unit;
  Indices varying;
};

/// Columns whose correlations have a Cholesky factor that keeps its digits, and the others.
struct Split {
  Indices safe, doubtful;
  Matrix lower;  ///< That factor.
};

/// Nothing if many columns are doubtful.
std::optional<Split> split_columns(const Correlations& all, Workers& workers) {
  Matrix lower = all.lower(all.varying, workers);
  if (cholesky_keeps_digits(lower, workers)) return Split{all.varying, {}, std::move(lower)};
  // The inflation factors add up to more than the pivots' inverses, so the bar rises until they
  // hold.
  const Index cols = count_of(all.varying);
  const SemidefiniteFactor found(all.lower(all.varying, workers), 1 / kSafeInflation, cols,
                                 workers);
  for (double least = 10 / kSafeInflation; 3 * found.rank_above(least) >= 2 * cols; least *= 10) {
    Split split;
    for (Index a = 0; a < found.rank_above(least); ++a)
      split.safe.push_back(all.varying[found.pivots[a]]);
    std::sort(split.safe.begin(), split.safe.end());
    std::set_difference(all.varying.begin(), all.varying.end(), split.safe.begin(),
                        split.safe.end(), std::back_inserter(split.doubtful));
    split.lower = all.lower(split.safe, workers);
    if (cholesky_keeps_digits(split.lower, workers)) return split;
  }
  return {};
}

/// The doubtful columns of the root, at length 1: their regression on the safe columns, above the
/// R of their residuals. Those come from a further pass over the rows, so nothing small is squared.
std::optional<Matrix> doubtful_columns(const ShiftedRows& source, const Correlations& all,
                                       const Split& split, Workers& workers) {
  const Index cols = source.cols(), safe = count_of(split.safe), count = count_of(split.doubtful);
  const Vector& to_unit = all.to_unit;
  Matrix weights = scaled_products(all.products.sums, split.safe, split.doubtful, to_unit, workers);
  solve_cholesky(split.lower, weights, workers);
  for (int pass = 0; pass < 2; ++pass) {
    Matrix to_residuals = Matrix::Zero(cols, count);
    for (Index a = 0; a < safe; ++a) to_residuals.row(split.safe[a]) = -weights.row(a);
    for (Index k = 0; k < count; ++k) to_residuals(split.doubtful[k], k) = 1;
    to_residuals.array().colwise() *= to_unit.array();
    const Vector mean = product(to_residuals.transpose(), all.products.mean, workers);
    std::vector<Matrix> sums(kLanes, Matrix::Zero(cols, count));
    const auto residuals_of = [&](Index lane, Index first, Index rows) {
      const Matrix block = source.read(first, rows);
      Matrix residuals = -source.roots(first, rows) * mean.transpose();
      add_product(1, block.transpose(), to_residuals, residuals, workers);
      add_product(1, block, residuals, sums[lane], workers);
      return residuals;
    };
    const Matrix triangle = tall_triangle(source.rows(), count, workers, residuals_of);
    for (Index lane = 1; lane < kLanes; ++lane) sums[0] += sums[lane];
    // What the regression missed is counted in the triangle too, so it must be mere rounding.
    Matrix missed = take_rows<Matrix>(to_unit.asDiagonal() * sums[0], split.safe);
    solve_triangular(split.lower, missed, workers);
    if (column_norms(missed).maxCoeff() < 2e-14) {
      add_product(1, split.lower.transpose(), weights, missed, workers);
      return stacked(missed, triangle);
    }
    solve_triangular(split.lower.transpose(), missed, workers);
    weights += missed;
  }
  return {};
}

/// The fast way: cross-products and their Cholesky factor. That squares the condition number, so
/// columns that others nearly explain are kept out of it.
std::optional<CenteredRoot> from_products(const ShiftedRows& source, const CrossProducts& products,
                                          Workers& workers) {
  const Correlations all(products);
  const auto split = split_columns(all, workers);
  if (!split) return {};
  Matrix root = Matrix::Zero(std::max<Index>(count_of(all.varying), 1), source.cols());
  for (Index a = 0; a < count_of(split->safe); ++a) {
    root.col(split->safe[a]).head(a + 1) = split->lower.row(a).head(a + 1);
  }
  if (!split->doubtful.empty()) {
    const auto rest = doubtful_columns(source, all, *split, workers);
    if (!rest) return {};
    for (Index k = 0; k < rest->cols(); ++k) root.col(split->doubtful[k]) = rest->col(k);
  }
  root.array().rowwise() *= all.lengths.transpose().array();
  return CenteredRoot{products.mean, std::move(root)};
}

/// The sure way: a QR factorisation of a column of ones beside the views. Its first row holds the
/// means.
CenteredRoot from_reflections(const ShiftedRows& source, Workers& workers) {
  const Index cols = source.cols();
  const Matrix all =
      tall_triangle(source.rows(), cols + 1, workers, [&](Index, Index first, Index rows) {
        Matrix block(rows, cols + 1);
        block << source.roots(first, rows), source.read(first, rows).transpose();
        return block;
      });
  return {all.row(0).tail(cols) / all(0, 0), all.bottomRightCorner(all.rows() - 1, cols)};
}

/// With no more rows than columns, the centred rows are the root.
CenteredRoot from_rows(const ShiftedRows& source, Workers& workers) {
  source.require_finite(workers);
  const Adjustment adjustment(source.rows(), weights_of(source.data()));
  // It scales the weights, and the root is to have them as they were given.
  const double scale = std::sqrt(adjustment.size().scale());
  Matrix root = adjustment.unweighed(scale * source.read(0, source.rows()).transpose());
  Vector mean = adjustment.center(root);
  root /= scale;
  return {std::move(mean), std::move(root)};
}

}  // namespace

CenteredRoot centered_root(const ShiftedRows& source, const std::optional<CrossProducts>& products,
                           Workers& workers) {
  if (source.rows() <= source.cols()) return from_rows(source, workers);
  auto fast = products ? from_products(source, *products, workers) : std::nullopt;
  return fast ? *std::move(fast) : from_reflections(source, workers);
}

}  // namespace orkcca::detail
