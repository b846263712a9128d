#pragma once

#include "features/factor_operator.hpp"
#include "kernels/gram.hpp"

namespace orkcca::detail {

/// The part of K that a sketch leaves out.
struct Remainder {
  double level;  ///< Its mean eigenvalue.
  double last;   ///< About the last eigenvalues of the sketch.

  /// As in SketchedOperator.
  double penalty(Penalty kind) const;
  double roughness(Penalty kind, double added) const;
};

/// Features that are too many to factorise. A direction is a vector of n coefficients, and F is
/// the centred Gram matrix K.
class GramOperator : public SketchedOperator {
 public:
  /// The sketch's factor L has K ~ L L'.
  GramOperator(const TrainingKernel& kernel, const Adjustment& adjustment, Penalty penalty,
               const FactorOperator& sketch, Remainder rest, TileStorage storage, Workers& workers);

  static Work work_of(Penalty penalty, Index cols, TileStorage storage);

  const CenteredGram& gram() const { return gram_; }

  Index rows() const override { return sketch_.rows(); }
  Matrix apply(const Matrix& directions, Workers& workers) const override {
    return gram_.times(directions, workers);
  }
  Matrix adjoint(const Matrix& variates, Workers& workers) const override {
    return is_dual() ? variates : apply(variates, workers);
  }
  bool is_dual() const override { return penalty_ == Penalty::rkhs; }
  /// That is the mean, the confounds, and differences between rows that the kernel cannot tell
  /// apart.
  void drop_null_space(Matrix& directions) const override;

  void project(Eigen::Ref<Matrix> rows) const override {
    gram_.adjustment().project(rows, workers_);
  }

  bool is_explicit() const override { return false; }
  Index sketch_rank() const override { return sketch_.sketch_rank(); }
  Matrix sketch_variates(const Matrix& directions, Workers& workers) const override {
    return sketch_.apply(directions, workers);
  }
  Matrix to_sketch(const Matrix& directions, Workers& workers) const override;
  Matrix from_sketch(Matrix directions, Workers& workers) const override;
  double penalty_of_rest() const override { return rest_.penalty(penalty_); }
  double roughness(double penalty) const override { return rest_.roughness(penalty_, penalty); }

  void add_square(double penalty, Matrix& sum, Workers& workers) const override;
  double size() const override { return is_dual() ? gram_.trace() : sketch_.size(); }
  Work work() const override { return work_; }

 private:
  CenteredGram gram_;
  Workers& workers_;
  Penalty penalty_;
  FactorOperator sketch_;
  Remainder rest_;
  Work work_;
};

}  // namespace orkcca::detail
