#include "linalg/triangular.hpp"

#include "base/check.hpp"
#include "base/random.hpp"
#include "linalg/products.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {
namespace {

Index first_half(Index size) { return 8 * ceil_div(size, 16); }

bool factor_by_columns(Out a, const Simd& simd) {
  Vector row(a.rows);
  for (Index j = 0; j < a.rows; ++j) {
    Eigen::Map<Vector> column(a.at(j, j), a.rows - j);
    for (Index t = 0; t < j; ++t) row[t] = -*a.at(j, t);
    simd.matrix_vector(
        {a.at(j, 0), column.size(), j, a.stride, row.data(), column.data(), nullptr, nullptr});
    if (!(column[0] > 0)) return false;
    column /= std::sqrt(column[0]);
  }
  return true;
}

/// Rows [first, end) of inverse(t) x, where x has one column for each row of the solution and has
/// lost the other rows' part. Each panel's height is one product and one small substitution. An
/// upper triangle is a lower one that is read from its last corner.
void substitute_rows(In t, bool upper, Index first, Index end, Index cols, Matrix& x,
                     const Simd& simd) {
  const Index start = upper ? end - 1 : first, way = upper ? -1 : 1, step = way * x.rows();
  const ScalarSide<double> plain = scalar_side(t);
  for (Index i = 0; i < end - first; i += kPanel) {
    const Index size = std::min(kPanel, end - first - i), row = start + way * i;
    const auto from = [&](Index col) -> ScalarSide<double> {
      return {t.at(row, col), way * plain.row, way * plain.step};
    };
    simd.in_double(
        {size, i, cols, from(start), {&x(0, start), kPanel, step}, &x(0, row), step, -1});
    simd.substitute({from(row), size, cols, &x(0, row), step});
  }
}

void substitute_by_panels(In t, Out b, const Simd& simd) {
  constexpr Index kCols = 3 * kPanel;
  const Index step = scalar_side<double>(b).step;
  Matrix x(std::min(whole_panels(b.cols), kCols), t.rows);
  for (Index first = 0; first < b.cols; first += kCols) {
    const Index count = std::min(kCols, b.cols - first), cols = whole_panels(count);
    if (count < cols) x.setZero();
    for (Index i = 0; i < t.rows; ++i) {
      const double* row = b.at(i, first);
      for (Index j = 0; j < count; ++j) x(j, i) = row[j * step];
    }
    substitute_rows(t, t.row_major, 0, t.rows, cols, x, simd);
    for (Index i = 0; i < t.rows; ++i) {
      double* row = b.at(i, first);
      for (Index j = 0; j < count; ++j) row[j * step] = x(j, i);
    }
  }
}

// Halving leaves nearly all the work to matrix products.
bool factor(Out a, Workers& workers) {
  if (a.rows <= 64) return factor_by_columns(a, simd_for(workers));
  const Index head = first_half(a.rows), tail = a.rows - head;
  const Out top = a.block(0, 0, head, head), below = a.block(head, 0, tail, head);
  if (!factor(top, workers)) return false;
  solve_triangular(top, below.transposed(), workers);
  add_self_product(-1, below, a.block(head, head, tail, tail), workers);
  return factor(a.block(head, head, tail, tail), workers);
}

void substitute(In t, Out b, Workers& workers) {
  if (t.rows <= 160) return substitute_by_panels(t, b, simd_for(workers));
  const Index head = first_half(t.rows), tail = t.rows - head;
  // A transposed triangle is upper, and is solved from the bottom.
  const auto [i, first] = t.row_major ? std::pair(head, tail) : std::pair(Index{0}, head);
  const auto [j, second] = t.row_major ? std::pair(Index{0}, head) : std::pair(head, tail);
  substitute(t.block(i, i, first, first), b.middle_rows(i, first), workers);
  add_product(-1, t.block(j, i, second, first), b.middle_rows(i, first), b.middle_rows(j, second),
              workers);
  substitute(t.block(j, j, second, second), b.middle_rows(j, second), workers);
}

}  // namespace

bool cholesky(Matrix& a, Workers& workers) {
  return factor(a, workers) && a.diagonal().allFinite();
}

bool inflation_is_under(const Matrix& lower, double limit, Workers& workers) {
  if (lower.rows() > 64) {
    // An estimate from 16 random probes is out by a factor of 30 less than once in 10^8.
    Matrix probes = Random(0).matrix(lower.rows(), 16);
    const double variance = probes.squaredNorm() / real(probes.size());
    solve_triangular(lower, probes, workers);
    const double estimate = probes.squaredNorm() / (16 * variance);
    if (estimate < limit / 30 || !(estimate < 30 * limit)) return estimate < limit;
  }
  return inverse_of_lower(lower, workers).squaredNorm() < limit;
}

bool cholesky_keeps_digits(Matrix& correlations, Workers& workers) {
  return cholesky(correlations, workers) &&
         inflation_is_under(correlations, kSafeInflation, workers);
}

Matrix semidefinite_cholesky(const Matrix& a, Workers& workers, double added) {
  for (const double raise : {0.0, 1e-15, 1e-14, 1e-13, 1e-12, 1e-11, 1e-10}) {
    Matrix lower = filled(a.rows(), a.cols(), workers, [&](Index j, Eigen::Ref<Vector> column) {
      column.head(j).setZero();
      column.tail(a.rows() - j) = a.col(j).tail(a.rows() - j);
      column[j] = (column[j] + added) * (1 + raise);
    });
    if (cholesky(lower, workers)) return lower;
  }
  throw InvalidInput(
      "the features are beyond the range of double precision; raise regularization or pass "
      "scale=True");
}

void solve_triangular(In t, Out b, Workers& workers) {
  if (b.rows == 0 || b.cols == 0) return;
  const bool small = real(t.rows * t.rows) * real(b.cols) < 1e6;
  const Index step = small ? b.cols : std::clamp<Index>(24 * ceil_div(b.cols, 24 * 4), 48, 384);
  workers.ranges(b.cols, step, [&](Index first, Index count) {
    substitute(t, b.middle_cols(first, count), workers);
  });
}

void solve_cholesky(const Matrix& lower, Out b, Workers& workers) {
  solve_triangular(lower, b, workers);
  solve_triangular(lower.transpose(), b, workers);
}

std::optional<Inverse> Inverse::of(Matrix a, Workers& workers) {
  if (!cholesky(a, workers)) return {};
  mirror_lower(a, workers);
  return Inverse(std::make_shared<const Matrix>(std::move(a)), workers);
}

Matrix Inverse::operator()(const Matrix& b) const {
  const Simd& simd = simd_for(*workers_);
  const In t = factor_->transpose();
  const Index n = t.rows, height = 12 * kPanel, blocks = ceil_div(n, height);
  Matrix x = Matrix::Zero(whole_panels(b.cols()), n);
  x.topRows(b.cols()) = b.transpose();
  for (const bool upper : {false, true}) {
    for (Index block = 0; block < blocks; ++block) {
      const Index first = height * (upper ? blocks - 1 - block : block),
                  end = std::min(first + height, n);
      const Index known = upper ? end : 0, depth = upper ? n - end : first;
      const Index share = depth * x.rows() < 2000 ? height : height / 4;
      workers_->ranges(depth > 0 ? end - first : 0, share, [&](Index row, Index count) {
        simd.in_double({count,
                        depth,
                        x.rows(),
                        scalar_side(t.block(first + row, known, count, depth)),
                        {&x(0, known), kPanel, x.rows()},
                        &x(0, first + row),
                        x.rows(),
                        -1});
      });
      substitute_rows(t, upper, first, end, x.rows(), x, simd);
    }
  }
  return x.topRows(b.cols()).transpose();
}

void whiten(const Matrix& left, Matrix& c, const Matrix& right, Workers& workers) {
  solve_triangular(left, c, workers);
  solve_triangular(right, c.transpose(), workers);
}

void solve_lower(const Matrix& lower, Matrix& b, Workers& workers) {
  const Index n = lower.rows();
  workers.ranges(n, n < 1000 ? 48 : 192, [&](Index first, Index count) {
    const In corner = lower.bottomRightCorner(n - first, n - first);
    substitute(corner, b.block(first, first, n - first, count), workers);
  });
}

Matrix inverse_of_lower(const Matrix& lower, Workers& workers) {
  Matrix inverse = zeros(lower.rows(), lower.rows(), workers);
  inverse.diagonal().setOnes();
  solve_lower(lower, inverse, workers);
  return inverse;
}

void whiten_symmetric(const Matrix& lower, Matrix& a, Workers& workers) {
  solve_triangular(lower, a, workers);
  // A row of the lower triangle needs the solve from the right only as far as the diagonal.
  const Index n = a.rows(), height = 192, strips = ceil_div(n, height);
  workers.each(strips, [&](Index turn) {
    const Index first = (strips - 1 - turn) * height, end = std::min(first + height, n);
    const In corner = lower.topLeftCorner(end, end);
    substitute(corner, a.block(first, 0, end - first, end).transpose(), workers);
  });
}

}  // namespace orkcca::detail
