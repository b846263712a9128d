// What each step costs, in floating-point operations at the rate of a large matrix product.
// `make costs` measures these and rewrites the numbers. They affect only the speed.
#pragma once

namespace orkcca::detail::rate {

// For n rows, a rank r, a block of b directions and a subspace of s.
inline constexpr double kPivoting = 2.3;      ///< n r^2: one view's pivoted Cholesky factor
inline constexpr double kMoments = 1.3;       ///< n r^2: half the product of two factors
inline constexpr double kDensePair = 21;      ///< r^3: the dense solver on two factors
inline constexpr double kDenseJoint = 2.4;    ///< (sum of r)^3: the same on more
inline constexpr double kGram = 97;           ///< n^2: a centred Gram matrix of few columns
inline constexpr double kGramProduct = 2.6;   ///< n^2 b: its product with a block
inline constexpr double kSketch = 6.7;        ///< n b r: the sketch preconditioner on one view
inline constexpr double kSubspace = 18;       ///< n b s: extending and combining one subspace
inline constexpr double kRitzPair = 34;       ///< s^3: the Ritz pairs of two subspaces
inline constexpr double kRitzJoint = 21;      ///< (sum of s)^3: the same of more
inline constexpr double kRound = 1e+07;       ///< 1: one view's small steps in a round
inline constexpr double kCholesky = 0.44;     ///< n^3
inline constexpr double kInverse = 0.87;      ///< n^3: from that factor
inline constexpr double kSolve = 3.2;         ///< n^2 b: with that factor
inline constexpr double kSquare = 0.96;       ///< n^3: K^2
inline constexpr double kSmoothers = 10;      ///< n^3: the dense problem of two smoothers
inline constexpr double kSmoothersPair = 12;  ///< n^2: each of its pairs
inline constexpr double kBasis = 7;           ///< n s^2: one view's part in s Lanczos vectors
inline constexpr double kRitzLooks = 24;      ///< s^3: their Ritz pairs, a few times over

}  // namespace orkcca::detail::rate
