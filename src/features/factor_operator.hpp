#pragma once

#include "features/moments.hpp"
#include "features/operator.hpp"

namespace orkcca::detail {

/// Explicit features: a centred factor, mixed as in its moments. It keeps references to both.
class FactorOperator : public SketchedOperator {
 public:
  FactorOperator(const Matrix& factor, const FactorMoments& moments, Index view)
      : factor_(factor),
        own_(moments.own(view)),
        mixing_(moments.mixing(view)),
        size_(moments.own_trace(view)) {}

  Index rows() const override { return factor_.rows(); }
  Matrix apply(const Matrix& directions, Workers& workers) const override;
  Matrix adjoint(const Matrix& variates, Workers& workers) const override;

  bool is_explicit() const override { return true; }
  Index sketch_rank() const override { return factor_.cols(); }
  Matrix sketch_variates(const Matrix& directions, Workers& workers) const override {
    return apply(directions, workers);
  }
  Matrix to_sketch(const Matrix& directions, Workers&) const override { return directions; }
  Matrix from_sketch(Matrix directions, Workers&) const override { return directions; }

  void add_square(double penalty, Matrix& sum, Workers& workers) const override;
  double size() const override { return size_; }

  const Matrix& factor() const { return factor_; }
  /// As in FactorMoments.
  const Matrix& own() const { return own_; }
  const Matrix& mixing() const { return mixing_; }

 private:
  const Matrix &factor_, &own_, &mixing_;
  double size_;
};

}  // namespace orkcca::detail
