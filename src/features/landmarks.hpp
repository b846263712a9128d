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
  /// Whether the rows are also so many that rounding the features to 16 bits does no more.
  bool shortened = false;
};

/// Writes the features of rows from `first` on, less their centre, as a column of `out` for each.
/// Returns the diagonal of the anchored kernel.
template <class T>
using Writer = std::function<Vector(const Data& data, Index first, Strided<T> out, Workers&)>;

/// In double precision or, for coarse landmarks, in single. It keeps a reference to them.
template <class T>
Writer<T> writer_for(const Landmarks& landmarks, Workers& workers);

}  // namespace orkcca::detail
