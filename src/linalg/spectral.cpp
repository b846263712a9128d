#include "linalg/spectral.hpp"

#include "base/random.hpp"
#include "linalg/backend.hpp"
#include "linalg/products.hpp"
#include "linalg/qr.hpp"

namespace orkcca::detail {
namespace {

/// Orthonormal left vectors, from the eigenvectors of a a'. Squaring hides the singular values
/// under 1e-4 of the largest, so those are sought again in what the others leave.
Matrix left_vectors(Matrix a, Index count, Workers& workers) {
  Matrix vectors(a.rows(), 0);
  for (int round = 0; vectors.cols() < count; ++round) {
    a /= std::max(a.cwiseAbs().maxCoeff(), 1e-300);
    const Spectrum found =
        symmetric_eigen(self_product(a, workers), count - vectors.cols(), workers);
    const Index clear =
        round == 4 ? found.values.size() : (found.values.array() >= 1e-8 * found.values[0]).count();
    append_columns(vectors, found.vectors.leftCols(std::max<Index>(clear, 1)));
    if (round > 0) vectors = Qr(vectors, workers).thin_q(workers);
    if (vectors.cols() == count) break;
    add_product(-1, vectors, product(vectors.transpose(), a, workers), a, workers);
  }
  return vectors;
}

}  // namespace

Spectrum symmetric_eigen(Matrix a, Index count, Workers& workers) {
  const Index n = a.rows();
  double largest = 1e-300;
  for (Index j = 0; j < n; ++j) {
    largest = std::max(largest, a.col(j).tail(n - j).cwiseAbs().maxCoeff());
  }
  const double scale = std::ldexp(1.0, std::ilogb(largest));
  a.triangularView<Eigen::Lower>() /= scale;
  Vector tau;
  Spectrum found;
  backend::tridiagonal_eigen(backend::tridiagonalize(a, tau, workers), count, found.values,
                             found.vectors);
  apply_reflectors(a.bottomLeftCorner(n - 1, n - 1), tau.data(), false,
                   found.vectors.bottomRows(n - 1), workers);
  return {found.values.reverse() * scale, found.vectors.rowwise().reverse()};
}

Spectrum largest_eigenpair(Index size, const std::function<Vector(const Vector&)>& apply,
                           double tolerance, Index most_steps, Workers& workers) {
  const Index steps = std::min(size, most_steps);
  Matrix basis(size, std::min<Index>(steps, 32));
  Vector diagonal(steps), subdiagonal(steps), next = Random(0).matrix(size, 1).normalized();
  double magnitude = 0;
  for (Index step = 0, next_check = 7;; ++step) {
    workers.poll();
    if (step == basis.cols()) basis.conservativeResize(size, std::min(steps, 2 * step));
    basis.col(step) = next;
    next = apply(next);
    diagonal[step] = next.dot(basis.col(step));
    magnitude = std::max(magnitude, next.norm());
    next -= diagonal[step] * basis.col(step);
    if (step > 0) next -= subdiagonal[step - 1] * basis.col(step - 1);
    for (Index j = 0; j <= step; ++j) next -= next.dot(basis.col(j)) * basis.col(j);
    subdiagonal[step] = next.norm();
    const bool last = step + 1 == steps || subdiagonal[step] <= tolerance * magnitude;
    if (last || step == next_check) {
      next_check += 4 + step / 8;
      Spectrum top;
      backend::tridiagonal_eigen({diagonal.head(step + 1), subdiagonal.head(step)}, 1, top.values,
                                 top.vectors);
      if (last || std::abs(subdiagonal[step] * top.vectors(step, 0)) <= tolerance * magnitude) {
        return {top.values, product(basis.leftCols(step + 1), top.vectors, workers)};
      }
    }
    next /= subdiagonal[step];
  }
}

Vector squared_singular_values(const Matrix& a, Workers& workers) {
  Matrix square = self_product(a.rows() < a.cols() ? In(a) : In(a.transpose()), workers);
  Vector tau;
  return backend::tridiagonal_values(backend::tridiagonalize(square, tau, workers))
      .reverse()
      .cwiseMax(0);
}

SingularTriplets largest_singular(const Matrix& a, Index count, Workers& workers) {
  if (a.rows() > a.cols()) {
    SingularTriplets flipped = largest_singular(a.transpose(), count, workers);
    flipped.vectors.x.swap(flipped.vectors.y);
    return flipped;
  }
  const Matrix left = left_vectors(a, count, workers);
  const Qr right(product(a.transpose(), left, workers), workers);
  Vector values = right.r().diagonal();
  // Ties may have come out a rounding error apart, the wrong way.
  for (Index j = 1; j < count; ++j) values[j] = std::min(values[j], values[j - 1]);
  return {values, {left, right.thin_q(workers)}};
}

}  // namespace orkcca::detail
