#pragma once

#include "features/feature_map.hpp"

namespace orkcca::detail {

/// One view's landmarks, as the features of the rows are worked out from them.
struct Landmarks {
  FeatureMap map;  ///< A linear view needs no landmarks, and is exact.
  Vector center;   ///< The mean of the landmarks' own features, which is near that of all rows.
  /// Whether the landmarks are so well separated that the features may be multiplied in single
  /// precision. That moves mu by about 1e-6, far less than leaving out the other rows does. It is
  /// the same for all views.
  bool coarse = false;
};

/// Sums over some rows, where f is all views' features less their centres, side by side.
struct LandmarkSums {
  Matrix products;  ///< The lower triangle of f f'.
  Vector features;  ///< f
  Vector traces;    ///< For each view, k(row, row) about the anchor.

  static LandmarkSums of(const Dataset& data, const ByView<Landmarks>& landmarks, Workers& workers);
  LandmarkSums merged(const LandmarkSums& other) const {
    return {products + other.products, features + other.features, traces + other.traces};
  }
};

template <class Archive>
void fields(Archive& archive, LandmarkSums& sums) {
  archive(sums.products, sums.features, sums.traces);
}

}  // namespace orkcca::detail
