#include "solver/subspace.hpp"

#include "base/random.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"
#include "solver/tolerances.hpp"

namespace orkcca::detail {
namespace {

Directions times(const Directions& directions, const Matrix& mix, Workers& workers) {
  return {product(directions.coefficients, mix, workers),
          product(directions.variates, mix, workers)};
}

}  // namespace

Subspace::Subspace(const FeatureOperator& features, double penalty, Workers& workers)
    : features_(features),
      penalty_(penalty),
      probes_(Random(2).matrix(features.rows(), 2)),
      probed_(features.is_dual() ? features.apply(probes_, workers)
                                 : features.adjoint(probes_, workers)),
      basis_{Matrix(probed_.rows(), 0), Matrix(features.rows(), 0)} {}

/// Variates are carried along as directions are combined, which saves a product with K but
/// magnifies their rounding wherever much cancels. g'u - (F' g)' a shows by how much.
bool Subspace::refresh_drifted(Directions& directions, Workers& workers) const {
  const Matrix drift = product(probes_.transpose(), directions.variates, workers) -
                       product(probed_.transpose(), directions.coefficients, workers);
  Indices drifted;
  for (Index j = 0; j < drift.cols(); ++j) {
    if (drift.col(j).norm() > tolerance::kDrift) drifted.push_back(j);
  }
  if (drifted.empty()) return false;
  Matrix coefficients = take_columns(directions.coefficients, drifted);
  features_.drop_null_space(coefficients);
  const Matrix variates = features_.apply(coefficients, workers);
  for (Index j = 0; j < variates.cols(); ++j) {
    directions.coefficients.col(drifted[j]) = coefficients.col(j);
    directions.variates.col(drifted[j]) = variates.col(j);
  }
  return true;
}

Matrix Subspace::inner(const Directions& a, const Directions& b, Workers& workers) const {
  if (features_.is_dual()) {
    const Matrix both = b.variates + penalty_ * b.coefficients;
    return product(a.variates.transpose(), both, workers);
  }
  Matrix result = product(a.variates.transpose(), b.variates, workers);
  add_product(penalty_, a.coefficients.transpose(), b.coefficients, result, workers);
  return result;
}

Matrix Subspace::metric(Workers& workers) const {
  return product(basis_.coefficients.transpose(), features_.metric(basis_), workers);
}

void Subspace::extend(Directions more, Workers& workers) {
  // The first pass makes what is new orthonormal, roughly. The last only polishes, and drops what
  // has proved to be rounding.
  for (const double least : {tolerance::kNewDirection, 0.25}) {
    if (more.variates.cols() == 0) return;
    const Vector squares =
        more.variates.cwiseAbs2().colwise().sum() +
        penalty_ * more.coefficients.cwiseProduct(features_.metric(more)).colwise().sum();
    const Vector unit = inverse_or_zero(squares.cwiseMax(0).cwiseSqrt());
    const Matrix known = inner(basis_, more, workers);
    add_product(-1, basis_.coefficients, known, more.coefficients, workers);
    add_product(-1, basis_.variates, known, more.variates, workers);
    const Spectrum rest = symmetric_eigen(
        unit.asDiagonal() * inner(more, more, workers) * unit.asDiagonal(), unit.size(), workers);
    const Index kept = (rest.values.array() > least).count();
    const Vector scales = rest.values.head(kept).cwiseSqrt().cwiseInverse();
    more =
        times(more, unit.asDiagonal() * rest.vectors.leftCols(kept) * scales.asDiagonal(), workers);
    if (kept == 0 || least > 0.1) break;
    if (!refresh_drifted(more, workers) && rest.values[kept - 1] > 1e-3) break;
  }
  append_columns(basis_.coefficients, more.coefficients);
  append_columns(basis_.variates, more.variates);
}

Directions Subspace::combine(const Matrix& coordinates, Workers& workers) const {
  return times(basis_, coordinates, workers);
}

}  // namespace orkcca::detail
