#pragma once

#include "solver/solver.hpp"

namespace orkcca::detail {

/// Less its part in the span of `basis`, whose columns are orthonormal or 0.
inline Vector deflated(const Matrix& basis, Vector vector) {
  if (basis.cols() > 0) vector -= basis * (basis.transpose() * vector);
  return vector;
}

/// Where a sparse component starts: at the dense one of greatest covariance. That is the leading
/// eigenvector of the blocks C(a, b) Fa'Fb, and for two views the leading singular pair of Fx'Fy.
class SelectionStart {
 public:
  /// It keeps a reference to the problem.
  SelectionStart(const Eigenproblem& problem, Workers& workers);

  /// Of directions of length 1, in views that have lost the span of their `earlier` variates.
  ByView<Vector> variates(const ByView<Matrix>& earlier, Workers& workers) const;

 private:
  const SelectableColumns& features(Index view) const {
    return thin_[view] ? *thin_[view] : *problem_.selectable[view];
  }

  const Eigenproblem& problem_;
  /// For a wide view, fewer columns that have the same F F', and so the same variates.
  ByView<std::optional<SelectableColumns>> thin_;
};

}  // namespace orkcca::detail
