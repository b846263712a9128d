#pragma once

#include "features/operator.hpp"

namespace orkcca::detail {

/// A basis of directions for one view, orthonormal in B.
class Subspace {
 public:
  Subspace(const FeatureOperator& features, double penalty, Workers& workers);

  Index size() const { return basis_.variates.cols(); }
  const Directions& basis() const { return basis_; }
  /// The matrix of the penalty's inner product, up to a factor.
  Matrix metric(Workers& workers) const;

  /// Adds what is new in `more`.
  void extend(Directions more, Workers& workers);
  Directions combine(const Matrix& coordinates, Workers& workers) const;
  /// Shrinks to the span of orthonormal `coordinates`.
  void restrict(const Matrix& coordinates, Workers& workers) {
    basis_ = combine(coordinates, workers);
  }

 private:
  /// a' B b
  Matrix inner(const Directions& a, const Directions& b, Workers& workers) const;

  /// Returns whether there were any.
  bool refresh_drifted(Directions& directions, Workers& workers) const;

  const FeatureOperator& features_;
  double penalty_;
  Matrix probes_, probed_;  ///< Random variates g, and F' g.
  Directions basis_;
};

}  // namespace orkcca::detail
