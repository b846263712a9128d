#pragma once

#include "features/landmarks.hpp"
#include "features/links.hpp"

namespace orkcca::detail {

/// All or some of the training rows, once the confounds' slopes are known.
struct ResidualRows {
  Dataset views;     ///< Less the confounds' effect.
  Vector weights;    ///< Scaled as those of all rows.
  Matrix confounds;  ///< Their coordinates.
};

/// Weighted sums over some rows, where f is a view's features less their centre.
struct LandmarkSums {
  ByView<Matrix> own;         ///< f f'
  std::vector<Matrix> cross;  ///< fa fb', for each link.
  ByView<Vector> features;    ///< f
  ByView<Matrix> confounded;  ///< q f', where q are the confounds' coordinates.
  Vector traces;              ///< For each view, k(row, row) about the anchor.

  static LandmarkSums of(const ResidualRows& rows, const ByView<Landmarks>& landmarks,
                         const Links& links, Workers& workers);

  /// Of the features of each view.
  Indices ranks() const;
  LandmarkSums merged(const LandmarkSums& other) const;
};

template <class Archive>
void fields(Archive& archive, LandmarkSums& sums) {
  archive(sums.own, sums.cross, sums.features, sums.confounded, sums.traces);
}

}  // namespace orkcca::detail
