// Every model comes down to one problem. With B = F'F + penalty I for each view's features F, and
// links C, find the directions a with
//   sum over j of C(i, j) Fi'Fj aj = r Bi ai, for each view i.
#pragma once

#include "base/workers.hpp"
#include "features/links.hpp"

namespace orkcca::detail {

/// The problem in coordinates z = L' a, where B = L L'.
struct Whitened {
  ByView<Matrix> lower;
  std::vector<Matrix> cross;  ///< For each link, inverse(La) Fa'Fb inverse(Lb)'
};

/// The cross-products of explicit features.
class Moments {
 public:
  virtual ~Moments() = default;
  virtual Whitened whiten(const ByView<double>& penalties, Workers& workers) const = 0;
};

/// Those of factors.
///
/// Given centred L with K = L L', the features F are L itself for the RKHS penalty. For the
/// coefficient penalty they are L M with L'L = M M', since then F F' = K^2.
class FactorMoments : public Moments {
 public:
  /// From each view's L'L, and La'Lb for each link.
  FactorMoments(const Links& links, ByView<Matrix> own, std::vector<Matrix> cross,
                const ByView<Penalty>& penalties, Workers& workers);

  /// F'F of a view without mixing. With it, that is (M'M)^2, and is not held.
  const Matrix& own(Index view) const { return own_[view]; }
  /// F'F directions, for any view.
  Matrix own_times(Index view, const Matrix& directions, Workers& workers) const;
  double own_trace(Index view) const { return traces_[view]; }
  /// M, or an empty matrix for the identity.
  const Matrix& mixing(Index view) const { return mixing_[view]; }
  /// The coefficients on L of directions in F.
  Matrix on_factor(Index view, const Matrix& directions, Workers& workers) const;

  Whitened whiten(const ByView<double>& penalties, Workers& workers) const override;

 private:
  bool is_small() const { return cross_[0].size() < 400 * 400; }

  Links links_;
  ByView<Matrix> own_, mixing_;
  std::vector<Matrix> cross_;
  Vector traces_;
};

}  // namespace orkcca::detail
