// What each step costs, in floating-point operations at the rate of a large matrix product.
// `make costs` measures these and rewrites the numbers. They affect only the speed.
#pragma once

namespace orkcca::detail::rate {

// For n rows, a rank r, a block of b directions and a subspace of s.
inline constexpr double kPivoting = 3;        ///< n r^2: one view's pivoted Cholesky factor
inline constexpr double kMoments = 1.2;       ///< n r^2: half the product of two factors
inline constexpr double kDensePair = 24;      ///< r^3: the dense solver on two factors
inline constexpr double kDenseJoint = 3;      ///< (sum of r)^3: the same on more
inline constexpr double kGram = 60;           ///< n^2: a centred Gram matrix of few columns
inline constexpr double kGramProduct = 2;     ///< n^2 b: its product with a block
inline constexpr double kSketch = 8;          ///< n b r: the sketch preconditioner on one view
inline constexpr double kSubspace = 30;       ///< n b s: extending and combining one subspace
inline constexpr double kRitzPair = 20;       ///< s^3: the Ritz pairs of two subspaces
inline constexpr double kRitzJoint = 8;       ///< (sum of s)^3: the same of more
inline constexpr double kRound = 1.5e7;       ///< 1: one view's small steps in a round
inline constexpr double kCholesky = 0.4;      ///< n^3
inline constexpr double kInverse = 0.9;       ///< n^3: from that factor
inline constexpr double kSolve = 4;           ///< n^2 b: with that factor
inline constexpr double kSquare = 1;          ///< n^3: K^2
inline constexpr double kRoughSquare = 0.55;  ///< n^3: K^2 in single precision

}  // namespace orkcca::detail::rate
