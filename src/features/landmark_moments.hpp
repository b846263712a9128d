#pragma once

#include "features/pivoted_cholesky.hpp"

namespace orkcca::detail {

/// One view's landmarks, as the features of the rows are worked out from them.
struct Landmarks {
  NystromMap map;
  Vector center;  ///< The mean of the landmarks' own features, which is near that of all rows.
  /// Whether the landmarks are so well separated that the features may be multiplied in single
  /// precision. That moves mu by about 1e-6, far less than leaving out the other rows does. It is
  /// the same for both views.
  bool coarse = false;
};

/// Sums over these rows of f f', where f is both views' features less their centres, then a 1. Only
/// the lower triangle is filled, and a last column starts with the traces of the two kernels.
Matrix landmark_moments(const Data& x, const Data& y, const PerView<Landmarks>& landmarks,
                        Workers& workers);

}  // namespace orkcca::detail
