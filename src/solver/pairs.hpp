// The problem that every model comes down to. With B = F'F + penalty I for each view's features F,
// find directions a and b that maximise a' Fx'Fy b with a' Bx a = b' By b = 1.
#pragma once

#include "base/types.hpp"
#include "base/workers.hpp"

namespace orkcca::detail {

struct Pairs {
  Vector roots;  ///< sqrt(mu), descending.
  PerView<Matrix> directions;
};

/// The inner product in which directions must be orthogonal, as its product with a vector.
using Metric = std::function<Vector(const Vector&)>;

/// The pairs where both B are the identity. With metrics, each pair is the best among the
/// directions orthogonal in them to the earlier ones.
Pairs whitened_pairs(const Matrix& cross, Index count, const PerView<Metric>* metrics,
                     Workers& workers);

/// A problem brought to that form by B = L L'.
struct Whitened {
  PerView<Matrix> lower;
  Matrix cross;  ///< inverse(Lx) Fx'Fy inverse(Ly)'

  /// The directions have length 1.
  Pairs solve(Index count, bool orthogonal, Workers& workers) const;
};

/// The cross-products of two views' kernel features.
///
/// Given centred L with K = L L', the features F are L itself for the RKHS penalty. For the
/// coefficient penalty they are L C with L'L = C C', since then F F' = K^2.
class FeatureMoments {
 public:
  FeatureMoments() = default;
  FeatureMoments(PerView<Matrix> own, Matrix cross, Penalty penalty, Workers& workers);

  const Matrix& own(int view) const { return own_[view]; }
  const Matrix& cross() const { return cross_; }
  /// C, or an empty matrix for the identity.
  const Matrix& mixing(int view) const { return mixing_[view]; }
  /// The coefficients on L of directions in F.
  Matrix on_factor(int view, const Matrix& directions, Workers& workers) const;

  Whitened whiten(const PerView<double>& penalties, Workers& workers) const;

 private:
  PerView<Matrix> own_, mixing_;
  Matrix cross_;
};

}  // namespace orkcca::detail
