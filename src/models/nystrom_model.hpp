// What the low-rank route and the landmark fit share: the pairs of explicit kernel features.
#pragma once

#include "features/pivoted_cholesky.hpp"
#include "models/fitted.hpp"
#include "solver/pairs.hpp"

namespace orkcca::detail {

/// n times the regularization: what is added to F'F.
inline PerView<double> penalties_for(const PerView<double>& regularization, Index rows) {
  return {real(rows) * regularization.x, real(rows) * regularization.y};
}

/// The eigenvalue of K under which the penalty outweighs the data.
inline double cutoff(Penalty penalty, double added) {
  return penalty == Penalty::rkhs ? added : std::sqrt(added);
}

/// Refuses a view that is constant.
void require_variation(const Columns& columns, const char* name);

/// Refuses a kernel whose rounding hides structure that the penalty would let count.
void require_resolved(const PivotedCholesky& factor, const ViewKernel& kernel,
                      const Columns& columns, double cutoff, const char* name);

struct NystromView {
  NystromMap map;
  Vector mean;      ///< Of the features.
  Vector spectrum;  ///< Roughly the eigenvalues of the centred K: the variances of the features.
  double left_out = 0;  ///< The trace of the rest of K.

  double trace() const { return spectrum.sum() + left_out; }
};

struct NystromModel {
  Index rows = 0;
  Penalty penalty = Penalty::coefficients;
  PerView<NystromView> views;
  FeatureMoments moments;

  /// Takes the centred cross-products of the features.
  void set_moments(PerView<Matrix> own, Matrix cross, Workers& workers);

  /// `factors`, if given, are the centred features of the training rows.
  Solution solve(const Settings& settings, const PerView<double>& regularization,
                 const PerView<const Matrix*>& factors, Workers& workers) const;
  Projection projection(int view, const Matrix& directions, Workers& workers) const;
  PerView<Projection> whitening(const PerView<double>& regularization, Workers& workers) const;
  /// For chance_correlation(). With `whole_kernel`, what was left out counts too.
  PerView<Vector> shares(const PerView<double>& regularization, bool whole_kernel) const;
};

}  // namespace orkcca::detail
