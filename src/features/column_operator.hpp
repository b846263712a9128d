#pragma once

#include "features/operator.hpp"
#include "features/regression.hpp"

namespace orkcca::detail {

/// A linear view whose features are its adjusted columns, each times its unit, and are never
/// formed. It keeps a reference to the regression.
class ColumnOperator : public ProductOperator {
 public:
  ColumnOperator(const AdjustedView& view, bool standardize, const Regression& regression,
                 Workers& workers);

  Index rows() const override { return data_.rows(); }
  Index cols() const override { return data_.cols(); }
  Matrix apply(const Matrix& directions, Workers& workers) const override;
  Matrix adjoint(const Matrix& variates, Workers& workers) const override;
  /// Exact where F'F is held, and else from its diagonal.
  std::function<Matrix(const Matrix&)> rough_inverse(double penalty, Workers&) const override;

  const Vector& units() const { return units_; }
  /// Unless F'F is held, a bound.
  Index rank() const { return rank_; }
  /// Of S = F'F: tr S, and tr S^2 / (tr S)^2.
  double trace() const { return diagonal_.sum(); }
  double concentration(Workers& workers) const;

 private:
  Data data_;
  const Adjustment& adjustment_;
  Vector mean_, units_, diagonal_;
  Matrix own_;  ///< F'F, if the view is dense or has few columns.
  Index rank_;
};

}  // namespace orkcca::detail
