#pragma once

#include "linalg/symmetric_tiles.hpp"
#include "solver/pairs.hpp"

namespace orkcca::detail {

/// One view's features F as an operator, for when they are too many to factorise.
///
/// With a Gram matrix, a direction is a vector of n coefficients and F is K. Without, the view has
/// low rank and F is the factor, mixed as in FeatureMoments.
struct FeatureSpace {
  const SymmetricTiles* gram;
  const Matrix* factor;  ///< Centred L. With a Gram matrix, L L' is only a sketch of it.
  const Matrix* mixing;
  Vector spectrum;  ///< Roughly the eigenvalues of L L', in the order of the pivots.
  double left_out;  ///< The trace of K - L L'.
  /// Lengths of directions are a' K a, not a' a: the RKHS penalty on a Gram matrix.
  bool dual;
  /// If `dual`, for each row the first that equals it. Empty if all differ.
  Indices twins;

  Index rows() const { return factor->rows(); }
  /// F a
  Matrix variates(const Matrix& directions, Workers& workers) const;
  /// The adjoint of F in the inner product of the directions.
  Matrix adjoint(const Matrix& variates, Workers& workers) const;
  /// Removes what F is known not to see: the mean, and differences between twins. Dual lengths are
  /// blind to those too, so nothing else would keep them from swamping the rest.
  void purify(Matrix& directions) const;
  /// Whether the rounding of K^2 to single precision is small beside the penalty.
  bool squares_roughly(double penalty) const { return spectrum.squaredNorm() < 4e6 * penalty; }
  /// About the square root of the condition number that the sketch leaves, less 1.
  double roughness(double penalty) const;
  /// How many products with K it takes to apply F and then its adjoint.
  double products() const { return !gram ? 0 : dual ? 1 : 2; }
};

/// Approximately solves the coupled system [Bx, -Fx*Fy; -Fy*Fx, By] t = r. That is inverse
/// iteration with a shift of 1, which spreads out the correlations that crowd just under 1.
using Preconditioner = std::function<PerView<Matrix>(const PerView<Matrix>& residuals)>;

/// With each K replaced by its sketch: cheap, and good where the sketch leaves little out.
Preconditioner sketch_preconditioner(const PerView<FeatureSpace>& spaces,
                                     const FeatureMoments& sketch, const PerView<double>& penalties,
                                     Workers& workers);

/// Exact, by Woodbury's identity and one Cholesky factor, of I + Fx Fx* / sx + Fy Fy* / sy. Empty
/// if rounding defeats that. `squares`, if given, keeps each F F* for later calls, with
/// penalties down to `least_penalties`.
Preconditioner direct_preconditioner(const PerView<FeatureSpace>& spaces,
                                     const PerView<double>& penalties,
                                     const PerView<double>& least_penalties,
                                     PerView<Matrix>* squares, Workers& workers);

}  // namespace orkcca::detail
