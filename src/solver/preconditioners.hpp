// Each solves, roughly or exactly, the system (B - A) t = r of all views:
//   (Fi*Fi + si) ti - sum over j of C(i, j) Fi*Fj tj = ri.
// That is inverse iteration with a shift of 1, which spreads out the roots that crowd just under 1.
// They keep references to their arguments, but for the penalties.
#pragma once

#include "solver/solver.hpp"

namespace orkcca::detail {

using Preconditioner = std::function<ByView<Matrix>(const ByView<Matrix>& residuals)>;

/// A preconditioner from n x n factors. Both members are empty if rounding defeats those.
struct DirectSystem {
  Preconditioner precondition;
  /// F t for r = F* w. The views' rows are one above another.
  std::function<Matrix(const Matrix& w)> variates;
};

/// With each F replaced by its sketch: cheap, and good where the sketches leave little out.
Preconditioner sketch_preconditioner(const Eigenproblem& problem, const ByView<double>& penalties,
                                     Workers& workers);

/// Whether pair_system() serves the problem.
bool suits_pair_system(const Eigenproblem& problem, const ByView<double>& penalties);

/// Exact for two views, by Woodbury's identity and one Cholesky factor, of
/// I + Fx Fx* / sx + Fy Fy* / sy. Along a grid, `squares` keeps
/// each F F* for later calls.
DirectSystem pair_system(const Eigenproblem& problem, const ByView<double>& penalties,
                         ByView<Matrix>& squares, Workers& workers);

/// For any number of views, by one Cholesky factor of size n for each and one for their consensus.
/// It takes I - C for g (I - w w'), where w is the links' Perron vector and g their spectral gap.
/// That is exact if all views are linked alike, and otherwise off by a factor that the links bound.
DirectSystem consensus_system(const Eigenproblem& problem, const ByView<double>& penalties,
                              Workers& workers);

}  // namespace orkcca::detail
