#pragma once

#include "features/feature_map.hpp"
#include "fit/features.hpp"

namespace orkcca::detail {

/// A view's explicit features: all of them, or a sketch.
struct Factor {
  FeatureMap map;
  Vector mean;      ///< Of the features.
  Vector spectrum;  ///< Roughly the eigenvalues of the centred K: the variances of the features.
  double left_out = 0;     ///< The trace of the rest of K.
  Matrix confounded = {};  ///< The features' slopes on the confounds, a column for each.

  double trace() const { return spectrum.sum() + left_out; }
};

/// What the exact and the landmark route share: a factor for each view, and their moments.
class FactorRoute : public Features {
 public:
  FactorRoute(const Settings& chosen, Regression by)
      : Features(chosen, std::move(by)), columns_(views.size()), factors_(views.size()) {}

  Eigenproblem eigenproblem() const override;
  Projection projection(Index view, const Matrix& directions, Workers& workers) const override;

 protected:
  /// Takes the centred cross-products of the factors, as FactorMoments does, and sets the outlines.
  void set_moments(ByView<Matrix> own, std::vector<Matrix> cross, Workers& workers);
  /// Beyond a sketch, as far as the outline's rank, they are extrapolated.
  Vector smoother_eigenvalues(Index view, Workers& workers) const override;

  ByView<Columns> residual_columns() const;

  ByView<ViewColumns> columns_;
  ByView<Factor> factors_;
  std::optional<FactorMoments> moments_;
  Index count_ = 0;
};

}  // namespace orkcca::detail
