#include "analysis/movable.hpp"

#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {

Movable::Movable(RowMatrix features, Form form, const Strata* strata, Workers& workers)
    : strata_(strata) {
  if (!strata) {
    given_ = std::move(features);
    return;
  }
  given_ = strata->freed(features, workers);
  fixed_ = given_ - strata->residuals(given_, workers);
  if (form == Form::plain) {
    errors_ = strata->errors(features, workers);
    return;
  }
  penalty_ =
      Matrix::Identity(given_.cols(), given_.cols()) - self_product(given_.transpose(), workers);
  // Whitening evens out the rows' lengths and hides the outliers, so it is undone for the errors.
  // It stays where the penalty is mere rounding.
  const Matrix lower = semidefinite_cholesky(
      penalty_, workers, std::max(1e-6 - penalty_.diagonal().maxCoeff(), 1e-12));
  solve_triangular(lower, features.transpose(), workers);
  errors_ = strata->errors(features, workers);
  errors_.rows = product(errors_.rows, lower.transpose(), workers);
  if (errors_.kept.size() > 0) errors_.kept = product(errors_.kept, lower.transpose(), workers);
}

RowMatrix Movable::in_order(const Indices& order, Workers& workers) const {
  if (!strata_ || std::is_sorted(order.begin(), order.end())) return take_rows(given_, order);
  RowMatrix moved = strata_->rearranged(errors_, order, workers);
  moved += fixed_;
  if (penalty_.size() == 0) return moved;
  // Cholesky's method keeps the span of the first columns, so it goes from the last.
  moved.rowwise().reverseInPlace();
  Matrix metric = penalty_.reverse();
  add_self_product(1, moved.transpose(), metric, workers);
  solve_triangular(semidefinite_cholesky(metric, workers, 1e-12), moved.transpose(), workers);
  moved.rowwise().reverseInPlace();
  return moved;
}

}  // namespace orkcca::detail
