// What the routes share that square linear views: into cross-products, or into a Gram matrix.
#pragma once

#include "fit/features.hpp"
#include "linalg/lanczos.hpp"
#include "linalg/semidefinite.hpp"

namespace orkcca::detail {

/// Whether a penalty stands so far above the rounding of a matrix with this diagonal that
/// dependent columns or rows need no care.
bool outweighs_rounding(double penalty, const Vector& diagonal, double rounding);

/// The rank that a pivoted factor shows.
struct SquaredRank {
  Index rank;
  Index clear;  ///< Without the pivots that are near rounding or noise.

  /// `least` is the pivot at which the factor stopped, and `noise` the square of the input's.
  static SquaredRank of(const SemidefiniteFactor& factor, double least, double noise);
  /// Whether the true rank, which may be higher, would give the same number of components.
  /// `ranks` are those of all views.
  bool settles_count(const Settings& settings, const Indices& ranks) const;
};

/// The quantiles of an operator's spectrum, descending, by Lanczos quadrature (Golub and Meurant,
/// 2010): a Ritz value stands for the share of the random first block that lies in its vector.
std::optional<Vector> spectrum_by_quadrature(Index size, const Pencil::Operator& apply,
                                             Workers& workers);

/// The eigenvalues of F inverse(F'F + penalty I) F', from F'F. Of a large one, an estimate.
Vector smoother_of_products(const Matrix& own, double penalty, Index rank, Workers& workers);

/// Linear features that the solver knows by their products alone.
class SquaredFeatures : public Features {
 public:
  using Features::Features;

  const char* route() const override { return "linear"; }
  Eigenproblem eigenproblem() const override {
    return {settings.links, &*moments_, {}, count_, settings.orthogonal};
  }

 protected:
  /// Once the ranks are known. `own` holds each view's F'F, and cross(a, b) gives Fa'Fb.
  void set_moments(ByView<Matrix> own, const std::function<Matrix(Index, Index)>& cross,
                   Workers& workers);
  Vector smoother_eigenvalues(Index view, Workers& workers) const override;

  Index count_ = 0;
  std::optional<FactorMoments> moments_;
};

}  // namespace orkcca::detail
