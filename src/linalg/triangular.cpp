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

/// A few columns of b at a time become rows, on which a panel's height is one product and one small
/// substitution. An upper triangle is a lower one that is read from its last corner.
void substitute_by_panels(In t, Out b, const Simd& simd) {
  constexpr Index kCols = 3 * kPanel;
  const Index n = t.rows, start = t.row_major ? n - 1 : 0, way = t.row_major ? -1 : 1;
  const ScalarSide<double> plain = scalar_side(t), side = scalar_side<double>(b);
  const auto from = [&](Index i, Index j) -> ScalarSide<double> {
    return {t.at(start + way * i, start + way * j), way * plain.row, way * plain.step};
  };
  Matrix x(std::min(whole_panels(b.cols), kCols), n);
  for (Index first = 0; first < b.cols; first += kCols) {
    const Index count = std::min(kCols, b.cols - first), cols = whole_panels(count);
    if (count < cols) x.setZero();
    for (Index i = 0; i < n; ++i) {
      const double* row = b.at(start + way * i, first);
      for (Index j = 0; j < count; ++j) x(j, i) = row[j * side.step];
    }
    for (Index i = 0; i < n; i += kPanel) {
      const Index size = std::min(kPanel, n - i);
      simd.in_double(
          {size, i, cols, from(i, 0), {x.data(), kPanel, x.rows()}, &x(0, i), x.rows(), -1});
      simd.substitute({from(i, i), size, cols, &x(0, i), x.rows()});
    }
    for (Index i = 0; i < n; ++i) {
      double* row = b.at(start + way * i, first);
      for (Index j = 0; j < count; ++j) row[j * side.step] = x(j, i);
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

/// The blocks off the diagonal are read from `off`.
void substitute(In t, In off, Out b, Workers& workers) {
  if (t.rows <= 160) return substitute_by_panels(t, b, simd_for(workers));
  const Index head = first_half(t.rows), tail = t.rows - head;
  // A transposed triangle is upper, and is solved from the bottom.
  const auto [i, first] = t.row_major ? std::pair(head, tail) : std::pair(Index{0}, head);
  const auto [j, second] = t.row_major ? std::pair(Index{0}, head) : std::pair(head, tail);
  substitute(t.block(i, i, first, first), off.block(i, i, first, first), b.middle_rows(i, first),
             workers);
  add_product(-1, off.block(j, i, second, first), b.middle_rows(i, first), b.middle_rows(j, second),
              workers);
  substitute(t.block(j, j, second, second), off.block(j, j, second, second),
             b.middle_rows(j, second), workers);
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
    substitute(t, t, b.middle_cols(first, count), workers);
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

Matrix Inverse::operator()(Matrix b) const {
  const In by_rows = factor_->transpose();
  substitute(*factor_, by_rows, b, *workers_);
  substitute(by_rows, by_rows, b, *workers_);
  return b;
}

void whiten(const Matrix& left, Matrix& c, const Matrix& right, Workers& workers) {
  solve_triangular(left, c, workers);
  solve_triangular(right, c.transpose(), workers);
}

void solve_lower(const Matrix& lower, Matrix& b, Workers& workers) {
  const Index n = lower.rows();
  workers.ranges(n, n < 1000 ? 48 : 192, [&](Index first, Index count) {
    const In corner = lower.bottomRightCorner(n - first, n - first);
    substitute(corner, corner, b.block(first, first, n - first, count), workers);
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
    substitute(corner, corner, a.block(first, 0, end - first, end).transpose(), workers);
  });
}

}  // namespace orkcca::detail
