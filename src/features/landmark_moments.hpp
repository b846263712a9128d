#pragma once

#include "features/feature_map.hpp"
#include "features/links.hpp"

namespace orkcca::detail {

/// One view's landmarks, as the features of the rows are worked out from them.
struct Landmarks {
  FeatureMap map;  ///< A linear view needs no landmarks, and is exact.
  Vector center;   ///< The mean of the landmarks' own features, which is near that of all rows.
  /// Whether the landmarks are so well separated that the features may be multiplied in single
  /// precision. That moves mu by about 1e-6, far less than leaving out the other rows does. It is
  /// the same for all views.
  bool coarse = false;
  /// Whether the rows are also so many that rounding the features to 16 bits does no more.
  bool shortened = false;
};

/// Sums over some rows, where f is a view's features less their centre.
struct LandmarkSums {
  ByView<Matrix> own;         ///< f f'
  std::vector<Matrix> cross;  ///< fa fb', for each link.
  ByView<Vector> features;    ///< f
  Vector traces;              ///< For each view, k(row, row) about the anchor.

  static LandmarkSums of(const Dataset& data, const ByView<Landmarks>& landmarks,
                         const Links& links, Workers& workers);

  /// Of the features of each view.
  Indices ranks() const;
  LandmarkSums merged(const LandmarkSums& other) const;
};

template <class Archive>
void fields(Archive& archive, LandmarkSums& sums) {
  archive(sums.own, sums.cross, sums.features, sums.traces);
}

}  // namespace orkcca::detail
