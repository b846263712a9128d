#pragma once

#include "features/scatter.hpp"

namespace orkcca::detail {

/// Whether no combination of columns is within a noise of these shares of their lengths. `lower` is
/// the factor of their correlations, and keeps its digits.
bool clear_of_noise(const Matrix& lower, const Vector& shares, Workers& workers);

/// A view's centred columns at their true rank: features = frame * shape, in the rows of a
/// Scatter's root.
class LinearFeatures {
 public:
  LinearFeatures() = default;
  /// With `standardize`, directions are measured in units of each column's standard deviation.
  /// What is under `resolution` in those units counts for no rank.
  LinearFeatures(const Scatter& scatter, Index view, bool standardize, double resolution,
                 Workers& workers);

  /// Of a view's standardised columns, in its own rows. Refuses a constant view.
  static LinearFeatures of(const Data& view, Workers& workers);

  Index rank() const { return frame_.cols(); }
  /// Orthonormal columns.
  const Matrix& frame() const { return frame_; }
  /// Square and invertible.
  const Matrix& shape() const { return shape_; }

  /// L with L L' = shape' shape + penalty I. `whitened` receives shape inverse(L)'.
  Matrix penalized_factor(double penalty, Matrix& whitened, Workers& workers) const;

  /// The weights on the view's columns that give features * directions: the shortest that do.
  Matrix weights(const Matrix& directions, Workers& workers) const;

  /// An orthonormal basis of directions whose features, scaled to length 1, are far from dependent.
  /// Their cross-products then keep their digits.
  Matrix graded_directions(Workers& workers) const;

 private:
  Indices varying_;  ///< The columns that are not constant.
  Vector units_;
  Matrix frame_, shape_;
  bool squares_safely_ = false;  ///< Then the shape is upper triangular too.
  Matrix row_space_;             ///< Empty at full rank.
};

}  // namespace orkcca::detail
