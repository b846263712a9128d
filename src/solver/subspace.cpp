#include "solver/subspace.hpp"

#include "linalg/products.hpp"
#include "linalg/spectral.hpp"

namespace orkcca::detail {
namespace {

Directions times(const Directions& directions, const Matrix& mix, Workers& workers) {
  return {product(directions.coefficients, mix, workers),
          product(directions.variates, mix, workers)};
}

}  // namespace

Subspace::Subspace(const FeatureSpace& space, double penalty)
    : dual_(space.dual),
      penalty_(penalty),
      basis_{Matrix(space.gram ? space.rows() : space.factor->cols(), 0), Matrix(space.rows(), 0)} {}

Matrix Subspace::inner(const Directions& a, const Directions& b, Workers& workers) const {
  if (dual_) {
    const Matrix both = b.variates + penalty_ * b.coefficients;
    return product(a.variates.transpose(), both, workers);
  }
  Matrix result = product(a.variates.transpose(), b.variates, workers);
  add_product(penalty_, a.coefficients.transpose(), b.coefficients, result, workers);
  return result;
}

Matrix Subspace::metric(Workers& workers) const {
  return product(basis_.coefficients.transpose(), partner(basis_), workers);
}

void Subspace::extend(Directions more, Workers& workers) {
  // Each pass takes out the basis and makes the rest orthonormal. A second is needed only if the
  // first cancelled much.
  for (int pass = 0; pass < 3 && more.variates.cols() > 0; ++pass) {
    const Vector lengths = (more.variates.cwiseAbs2().colwise().sum() +
                            penalty_ * more.coefficients.cwiseProduct(partner(more)).colwise().sum())
                               .cwiseMax(0)
                               .cwiseSqrt();
    const Vector unit = inverse_or_zero(lengths);
    const Matrix known = inner(basis_, more, workers);
    add_product(-1, basis_.coefficients, known, more.coefficients, workers);
    add_product(-1, basis_.variates, known, more.variates, workers);
    const Spectrum rest = symmetric_eigen(
        unit.asDiagonal() * inner(more, more, workers) * unit.asDiagonal(), unit.size(), workers);
    const Index kept = (rest.values.array() > 1e-12).count();
    const Vector scales = rest.values.head(kept).cwiseSqrt().cwiseInverse();
    more = times(more, unit.asDiagonal() * rest.vectors.leftCols(kept) * scales.asDiagonal(), workers);
    if (kept == 0 || rest.values[kept - 1] > 1e-3) break;
  }
  append_columns(basis_.coefficients, more.coefficients);
  append_columns(basis_.variates, more.variates);
}

Directions Subspace::combine(const Matrix& coordinates, Workers& workers) const {
  return times(basis_, coordinates, workers);
}

}  // namespace orkcca::detail
