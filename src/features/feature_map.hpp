// From any row of a view to its explicit features.
#pragma once

#include <variant>

#include "features/projection.hpp"

namespace orkcca::detail {

/// The Nystrom features: inverse(triangle) (k(row, pivots) - k(row, anchor) - baseline).
struct NystromMap {
  std::shared_ptr<const Basis> basis;  ///< The pivots, then the anchor.
  Matrix triangle;
  Vector baseline;  ///< k(anchor, pivots) - k(anchor, anchor)

  Index rank() const { return triangle.rows(); }
  /// The map of a row to (features - mean)' coefficients.
  Projection project(const Vector& mean, const Matrix& coefficients, Workers& workers) const;
};

/// A linear view's features: (row - center) weights.
struct LinearMap {
  Vector center;  ///< The training mean, so the features need no other.
  Matrix weights;

  Index rank() const { return weights.cols(); }
  Projection project(const Vector& mean, const Matrix& coefficients, Workers& workers) const;
  Projector to_features() const;
};

using FeatureMap = std::variant<NystromMap, LinearMap>;

inline Index rank_of(const FeatureMap& map) {
  return std::visit([](const auto& chosen) { return chosen.rank(); }, map);
}

}  // namespace orkcca::detail
