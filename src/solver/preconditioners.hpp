// Each solves, roughly or exactly, the system (B - A) t = r of all views:
//   (Fi*Fi + si) ti - sum over j of C(i, j) Fi*Fj tj = ri.
// That is inverse iteration with a shift of 1, which spreads out the roots that crowd just under 1.
// They keep references to their arguments, but for the penalties.
#pragma once

#include "linalg/lanczos.hpp"
#include "solver/solver.hpp"

namespace orkcca::detail {

using Preconditioner = std::function<ByView<Matrix>(const ByView<Matrix>& residuals)>;

/// A preconditioner from n x n factors. It is empty if rounding defeats those.
struct DirectSystem {
  Preconditioner precondition;
  /// What direct.cpp runs Lanczos's method on, where the preconditioner is exact. It is stated
  /// below.
  Pencil pencil;
};

/// Of two views, the one that costs less to multiply with.
Index cheaper_view(const Eigenproblem& problem);

/// With each F replaced by its sketch: cheap, and good where the sketches leave little out.
Preconditioner sketch_preconditioner(const Eigenproblem& problem, const ByView<double>& penalties,
                                     Workers& workers);

/// Whether pair_system() serves the problem.
bool suits_pair_system(const Eigenproblem& problem, const ByView<double>& penalties);

/// Exact for two views, by Woodbury's identity and one Cholesky factor, of
/// I + Fx Fx* / sx + Fy Fy* / sy. Along a grid, `squares` keeps each F F* for later calls.
///
/// With G = F F* / s and y the cheaper view, the pencil has T = Gy and C = inverse(I + Gx + Gy) Gx.
/// Its values are mu / (1 - mu), and the images of its vectors are y's variates.
DirectSystem pair_system(const Eigenproblem& problem, const ByView<double>& penalties,
                         ByView<Matrix>& squares, Workers& workers);

/// For any number of views, by one Cholesky factor of size n for each and one for their consensus.
/// It takes I - C for g (I - w w'), where w is the links' Perron vector and g their spectral gap.
/// That is exact if all views are linked alike, and otherwise off by a factor that the links bound.
///
/// The pencil has T = F inverse(B - A) F* and the links for C, on the views' rows one above
/// another. Its values are r / (1 - r), and the images of its vectors are the variates.
DirectSystem consensus_system(const Eigenproblem& problem, const ByView<double>& penalties,
                              Workers& workers);

}  // namespace orkcca::detail
