#pragma once

#include "features/factor_operator.hpp"
#include "kernels/gram.hpp"

namespace orkcca::detail {

/// Features that are too many to factorise. A direction is a vector of n coefficients, and F is
/// the centred Gram matrix K.
class GramOperator : public FeatureOperator {
 public:
  /// The sketch's factor L has K ~ L L'. `spectrum` is roughly the eigenvalues of L L', in the
  /// order of the pivots, and `left_out` the trace of the rest.
  GramOperator(const TrainingKernel& kernel, const Adjustment& adjustment, Penalty penalty,
               const FactorOperator& sketch, Vector spectrum, double left_out, Workers& workers);

  const CenteredGram& gram() const { return gram_; }

  Index rows() const override { return sketch_.rows(); }
  Matrix apply(const Matrix& directions, Workers& workers) const override {
    return gram_.tiles.times(directions, workers);
  }
  Matrix adjoint(const Matrix& variates, Workers& workers) const override {
    return dual_ ? variates : apply(variates, workers);
  }
  bool is_dual() const override { return dual_; }
  /// That is the mean, and differences between rows that the kernel cannot tell apart.
  void drop_null_space(Matrix& directions) const override;

  bool is_explicit() const override { return false; }
  Index sketch_rank() const override { return sketch_.sketch_rank(); }
  Matrix sketch_variates(const Matrix& directions, Workers& workers) const override {
    return sketch_.apply(directions, workers);
  }
  Matrix to_sketch(const Matrix& directions, Workers& workers) const override;
  Matrix from_sketch(Matrix directions, Workers& workers) const override;
  double penalty_of_rest() const override;
  double roughness(double penalty) const override;

  void add_square(double penalty, Matrix& sum, Workers& workers) const override;
  double size() const override { return dual_ ? gram_.diagonal.sum() : sketch_.size(); }
  Work work() const override { return dual_ ? Work{1, 0} : Work{2, 1}; }

 private:
  /// The mean eigenvalue of what the sketch leaves out of K.
  double level_of_rest() const { return left_out_ / real(rows()); }

  CenteredGram gram_;
  Adjustment adjustment_;
  bool dual_;
  Indices duplicates_;
  FactorOperator sketch_;
  Vector spectrum_;
  double left_out_;
};

}  // namespace orkcca::detail
