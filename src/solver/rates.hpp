// What each step costs, in floating-point operations at the rate of a large matrix product.
// `make costs` measures these and rewrites the numbers. They affect only the speed.
#pragma once

namespace orkcca::detail::rate {

// For n rows, a rank r, a block of b directions and a subspace of s.
inline constexpr double kPivoting = 2.1;      ///< n r^2: one view's pivoted Cholesky factor
inline constexpr double kMoments = 1.4;       ///< n r^2: half the product of two factors
inline constexpr double kDensePair = 29;      ///< r^3: the dense solver on two factors
inline constexpr double kDenseJoint = 4.2;    ///< (sum of r)^3: the same on more
inline constexpr double kGram = 110;          ///< n^2: a centred Gram matrix of few columns
inline constexpr double kGramProduct = 2.5;   ///< n^2 b: its product with a block
inline constexpr double kSketch = 9.8;        ///< n b r: the sketch preconditioner on one view
inline constexpr double kSubspace = 21;       ///< n b s: extending and combining one subspace
inline constexpr double kRitzPair = 55;       ///< s^3: the Ritz pairs of two subspaces
inline constexpr double kRitzJoint = 30;      ///< (sum of s)^3: the same of more
inline constexpr double kRound = 1.3e+07;     ///< 1: one view's small steps in a round
inline constexpr double kCholesky = 0.44;     ///< n^3
inline constexpr double kInverse = 1.3;       ///< n^3: from that factor
inline constexpr double kSolve = 5.7;         ///< n^2 b: with that factor
inline constexpr double kSquare = 1.1;        ///< n^3: K^2
inline constexpr double kSmoothers = 11;      ///< n^3: the dense problem of two smoothers
inline constexpr double kSmoothersPair = 16;  ///< n^2: each of its pairs
inline constexpr double kBasis = 5;           ///< n s^2: one view's part in s Lanczos vectors
inline constexpr double kRitzLooks = 20;      ///< s^3: their Ritz pairs, a few times over

}  // namespace orkcca::detail::rate
