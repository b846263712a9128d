#include "features/feature_map.hpp"

#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {

Projection NystromMap::project(const Vector& mean, const Matrix& coefficients,
                               Workers& workers) const {
  Matrix weights(rank() + 1, coefficients.cols());
  weights.topRows(rank()) = coefficients;
  solve_triangular(triangle.transpose(), weights.topRows(rank()), workers);
  weights.row(rank()) = -weights.topRows(rank()).colwise().sum();
  const Vector offset = product(coefficients.transpose(), mean, workers) +
                        product(weights.topRows(rank()).transpose(), baseline, workers);
  return {basis, {}, weights, offset};
}

Projection LinearMap::project(const Vector&, const Matrix& coefficients, Workers& workers) const {
  return {nullptr, center, product(weights, coefficients, workers),
          Vector::Zero(coefficients.cols())};
}

Projector LinearMap::to_features() const {
  return Projector({nullptr, center, weights, Vector::Zero(rank())});
}

}  // namespace orkcca::detail
