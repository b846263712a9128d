#include "linalg/triangular.hpp"

#include "base/check.hpp"
#include "base/random.hpp"
#include "linalg/backend.hpp"
#include "linalg/products.hpp"

namespace orkcca::detail {
namespace {

Index first_half(Index size) { return 8 * ceil_div(size, 16); }

// Halving leaves nearly all the work to matrix products.
bool factor(Out a, Workers& workers) {
  if (a.rows <= 192) return a.rows == 0 || backend::cholesky(a);
  const Index head = first_half(a.rows), tail = a.rows - head;
  const Out top = a.block(0, 0, head, head), below = a.block(head, 0, tail, head);
  if (!factor(top, workers)) return false;
  solve_triangular(top, below.transposed(), workers);
  add_self_product(-1, below, a.block(head, head, tail, tail), workers);
  return factor(a.block(head, head, tail, tail), workers);
}

void substitute(In t, Out b, Workers& workers) {
  if (t.rows <= 64) return backend::solve_triangular(t, b);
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

bool cholesky_keeps_digits(Matrix& correlations, Workers& workers) {
  if (!cholesky(correlations, workers)) return false;
  if (correlations.rows() > 256) {
    // An estimate from 16 random probes is 30 times too low less than once in 10^8.
    Matrix probes = Random(0).matrix(correlations.rows(), 16);
    const double variance = probes.squaredNorm() / real(probes.size());
    solve_triangular(correlations, probes, workers);
    if (probes.squaredNorm() / (16 * variance) < kSafeInflation / 30) return true;
  }
  return inverse_of_lower(correlations, workers).squaredNorm() < kSafeInflation;
}

Matrix semidefinite_cholesky(const Matrix& a, Workers& workers) {
  for (const double raise : {0.0, 1e-15, 1e-14, 1e-13, 1e-12, 1e-11, 1e-10}) {
    Matrix lower = a.triangularView<Eigen::Lower>();
    lower.diagonal() *= 1 + raise;
    if (cholesky(lower, workers)) return lower;
  }
  throw InvalidInput(
      "the features are beyond the range of double precision; raise regularization or pass "
      "scale=True");
}

void solve_triangular(In t, Out b, Workers& workers) {
  if (b.rows == 0 || b.cols == 0) return;
  const bool small = real(t.rows * t.rows) * real(b.cols) < 1e6;
  const Index step = small ? b.cols : std::clamp<Index>(8 * ceil_div(b.cols, 32), 64, 384);
  workers.ranges(b.cols, step, [&](Index first, Index count) {
    substitute(t, b.middle_cols(first, count), workers);
  });
}

void solve_cholesky(const Matrix& lower, Out b, Workers& workers) {
  solve_triangular(lower, b, workers);
  solve_triangular(lower.transpose(), b, workers);
}

void whiten(const Matrix& left, Matrix& c, const Matrix& right, Workers& workers) {
  solve_triangular(left, c, workers);
  solve_triangular(right, c.transpose(), workers);
}

Matrix inverse_of_lower(const Matrix& lower, Workers& workers) {
  const Index n = lower.rows();
  Matrix inverse = Matrix::Identity(n, n);
  workers.ranges(n, 128, [&](Index first, Index count) {
    solve_triangular(lower.bottomRightCorner(n - first, n - first),
                     inverse.block(first, first, n - first, count), workers);
  });
  return inverse;
}

}  // namespace orkcca::detail
