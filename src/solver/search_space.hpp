#pragma once

#include "solver/solver.hpp"
#include "solver/subspace.hpp"
#include "solver/whitened.hpp"

namespace orkcca::detail {

/// A subspace of directions for each view, and the solution of the problem within them: the Ritz
/// pairs. There are a block of those, the ones wanted and a few spare.
class SearchSpace {
 public:
  SearchSpace(const Eigenproblem& problem, const ByView<double>& penalties, Workers& workers);

  /// Extends the subspaces, first shrinking them if they are full, and solves the problem in them.
  /// False if nothing was new, or if they are too small for the components wanted.
  bool extend(ByView<Directions> more);

  const Vector& roots() const { return ritz_.roots; }
  const Directions& ritz_vectors(Index view) const { return best_[view]; }
  const Directions& basis(Index view) const { return subspaces_[view].basis(); }
  /// For each Ritz vector, the length in B of its shortest part.
  Vector shortest_parts() const;
  /// (A - r B) a for the Ritz vectors from `first` on, less the part that orthogonality to the
  /// earlier ones accounts for.
  Matrix residuals(Index view, Index first) const;
  Components components() const;

 private:
  Index views() const { return problem_.links.views(); }
  Indices sizes() const;
  Eigenvectors leading(Index count) const;
  void extend_cross();
  void restart(Index kept);

  const Eigenproblem& problem_;
  ByView<double> penalties_;
  Workers& workers_;
  ByView<Subspace> subspaces_;
  std::vector<Matrix> cross_;  ///< Of the bases' variates, for each link.
  Eigenvectors ritz_;          ///< In the bases' coordinates.
  ByView<Matrix> earlier_;     ///< The same of the round before.
  ByView<Directions> best_;
};

}  // namespace orkcca::detail
