#include "features/factor_operator.hpp"

#include "linalg/products.hpp"

namespace orkcca::detail {

Matrix FactorOperator::apply(const Matrix& directions, Workers& workers) const {
  return product(factor_, mixing_.size() > 0 ? product(mixing_, directions, workers) : directions,
                 workers);
}

Matrix FactorOperator::adjoint(const Matrix& variates, Workers& workers) const {
  const Matrix on_factor = product(factor_.transpose(), variates, workers);
  return mixing_.size() > 0 ? product(mixing_.transpose(), on_factor, workers) : on_factor;
}

void FactorOperator::add_square(double penalty, Matrix& sum, Workers& workers) const {
  const Matrix features = apply(Matrix::Identity(sketch_rank(), sketch_rank()), workers);
  add_self_product(1 / penalty, features, sum, workers);
}

}  // namespace orkcca::detail
