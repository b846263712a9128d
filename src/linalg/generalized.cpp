#include "linalg/generalized.hpp"

#include "base/check.hpp"
#include "linalg/lanczos.hpp"
#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// Lanczos's method takes some hundreds of vectors, which is less than a reduction from here on.
constexpr Index kLeastSize = 600, kRowsPerPair = 30;
/// A residual of this, relative to the shifted inverse, is about what rounding leaves of it.
constexpr double kResidual = 1e-13;
/// If the inverse stretches the values more than this, the least of them lose their digits.
constexpr double kMostStretch = 1e3;

/// A few plain steps show where the spectrum ends. Just above it, shift B - A has a Cholesky
/// factor, which also proves that nothing lies higher, and its inverse spreads out the top values.
std::optional<Spectrum> by_shifted_inverse(const Matrix& a, const Matrix& b, const Matrix& lower,
                                           Index count, Workers& workers) {
  const Index n = a.rows();
  const auto times = [&](const Matrix& symmetric) {
    return [&workers, by_rows = In(symmetric.transpose())](const Matrix& z) {
      return product(by_rows, z, workers);
    };
  };
  const auto over_b = [&](Matrix w) {
    solve_cholesky(lower, w, workers);
    return w;
  };
  const Pencil plain{n, over_b, symmetric_step(times(a), workers)};
  Lanczos rough(plain, 1, 32, workers);
  if (!rough.grow_to(16)) return {};
  rough.solve(1);
  const Vector& seen = rough.values();
  if (!seen.allFinite()) return {};

  double margin =
      std::max({rough.residuals()[0], (seen[0] - seen[1]) / 4, 1e-6 * std::abs(seen[0])});
  for (int attempt = 0; attempt < 3; ++attempt, margin *= 4) {
    const double shift = seen[0] + margin;
    const auto inverse = Inverse::of(
        filled(n, n, workers,
               [&](Index j, Eigen::Ref<Vector> column) { column = shift * b.col(j) - a.col(j); }),
        workers);
    if (!inverse) continue;
    const Pencil shifted{n, *inverse, symmetric_step(times(b), workers)};
    const auto allowed = [](const Vector& values, Index) { return kResidual * values[0]; };
    Lanczos lanczos(shifted, kPanel / 2, n / 2, workers);
    if (!lanczos.converge(count, 64 + 4 * count, allowed)) return {};
    const Vector values = lanczos.values().head(count);
    if (values[0] > kMostStretch * values[count - 1]) return {};
    Matrix vectors = lanczos.images(lanczos.ritz());
    vectors *= column_dots(vectors, times(b)(vectors)).cwiseSqrt().cwiseInverse().asDiagonal();
    Vector quotients = column_dots(vectors, times(a)(vectors));
    // Ties may have come out a rounding error apart, the wrong way.
    std::sort(quotients.begin(), quotients.end(), std::greater<>());
    return Spectrum{std::move(quotients), std::move(vectors)};
  }
  return {};
}

}  // namespace

Spectrum generalized_eigen(Matrix a, const Matrix& b, const Matrix& lower, Index count,
                           Workers& workers) {
  if (a.rows() >= kLeastSize && count * kRowsPerPair <= a.rows()) {
    if (auto found = by_shifted_inverse(a, b, lower, count, workers)) return *std::move(found);
  }
  // It is the ordinary problem of inverse(L) A inverse(L)', in z = L' v.
  whiten_symmetric(lower, a, workers);
  require(a.allFinite(), "the eigenvalues overflow; rescale A or B");
  Spectrum found = symmetric_eigen(a, count, workers);
  solve_triangular(lower.transpose(), found.vectors, workers);
  return found;
}

}  // namespace orkcca::detail
