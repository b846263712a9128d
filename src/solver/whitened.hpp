// The eigenproblem where every B is the identity.
#pragma once

#include <optional>

#include "base/workers.hpp"
#include "features/links.hpp"

namespace orkcca::detail {

struct Eigenvectors {
  Vector roots;           ///< r, descending.
  ByView<Matrix> parts;   ///< The squared lengths of a vector's parts average 1.
  Vector all_roots = {};  ///< Of two views, unless they are orthogonal: also those not asked for.
};

/// The inner product in which directions must be orthogonal, as its product with a vector.
using Metric = std::function<Vector(const Vector&)>;

/// How many coordinates each view has, given a block for each link.
Indices sizes_of(const Links& links, const std::vector<Matrix>& cross);

/// No more roots than this are positive, unless a view is linked to itself.
Index most_roots(const Indices& sizes);

/// The lower triangle of the matrix of all views, with blocks C(a, b) cross(a, b).
Matrix joined(const Links& links, const std::vector<Matrix>& cross);

/// Its leading eigenvectors, to a residual of `tolerance` or less.
Eigenvectors leading_eigenvectors(const Links& links, const std::vector<Matrix>& cross, Index count,
                                  double tolerance, Workers& workers);

/// For two large views and few pairs, by Lanczos's method, to the residual of tolerances.hpp.
/// Nothing where that does not pay or converge, or if the last root is too small to square.
std::optional<Eigenvectors> few_leading_pairs(const Matrix& cross, Index count, Workers& workers);

/// For two views: each pair is the best among the directions that are orthogonal, in the metrics,
/// to the earlier ones.
Eigenvectors deflated_pairs(Matrix cross, Index count, const ByView<Metric>& metrics,
                            Workers& workers);

}  // namespace orkcca::detail
