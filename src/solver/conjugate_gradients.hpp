#pragma once

#include "features/operator.hpp"

namespace orkcca::detail {

struct RidgeSolution {
  Matrix directions;
  Index steps;
  bool converged;
};

/// Solves (F*F + penalty I) t = r for each column of r, until its residual has `share` of the
/// energy that it began with. `rough` is the preconditioner, in which that energy is taken.
RidgeSolution conjugate_gradients(const FeatureOperator& f, double penalty,
                                  const std::function<Matrix(const Matrix&)>& rough, Matrix r,
                                  double share, Index most_steps, Workers& workers);

}  // namespace orkcca::detail
