// The constants that carry the accuracy promise: mu within 1e-8, and the variates of new rows
// within 1e-5 where mu stands 1e-3 from its neighbours. Those that affect only the speed are in
// costs.hpp.
#pragma once

namespace orkcca::detail::tolerance {

inline constexpr double kVariates = 1e-5;
inline constexpr double kPromisedGap = 1e-3;

// Iteration.

/// The estimated error allowed in a direction, relative and in the metric B. That is a tenth of the
/// promise, since it is an estimate. The error of mu is its square.
inline constexpr double kDirection = kVariates / 10;
/// The same along a grid, where only a mean correlation is taken from each solution.
inline constexpr double kScoredDirection = kVariates;
/// Roots closer than this share of the first are not told apart any further. As mu = r^2 and
/// r <= 1, the promised gap in mu is one of at least 5e-4 in r.
inline constexpr double kLeastGap = 3e-4;
/// A view's part of a direction is held to the tolerance by its own length, down to this share of
/// the mean length. Rounding would stall the iteration before 1e-9 of the whole.
inline constexpr double kLeastViewShare = 1e-2;
/// Orthogonal pairs pass their errors on to the later ones. Measured against the dense solution.
inline constexpr double kOrthogonalMargin = 30;
/// Conjugate gradients find a residual's energy from below. Once this share is left, what they
/// found is taken so many times: that covers the rest up to a condition number of 1e4.
inline constexpr double kTrustedEnergy = 1e-3, kInnerMargin = 10;
/// How far a carried variate may be from F a: the error allowed times the least gap.
inline constexpr double kDrift = 1e-10;
/// The share of its squared length that must be new for a direction to join a subspace. The
/// rounding of that square is some hundred epsilons.
inline constexpr double kNewDirection = 1e-12;
/// The rounding allowed in an exact inverse, over the least eigenvalue wanted. That is the error
/// promised in mu, of which random roundings reach a small share.
inline constexpr double kInverseRounding = kVariates * kPromisedGap;
/// The residual allowed in an explicit eigenproblem. Over the least gap, it leaves kDirection in a
/// view of the least share.
inline constexpr double kResidual = kDirection * kLeastGap * kLeastViewShare;
/// A view's part of a unit eigenvector that is shorter than this is rounding: epsilon over the
/// least gap, with a margin of 10.
inline constexpr double kAbsentView = 1e-11;

// Squaring: when linear views may go through their cross-products or their Gram matrix.

/// The rounding of such a matrix of size m has a norm of about sqrt(m) times that of its largest
/// entry. This share of the penalty moves mu by as much, and a variate by that over the gap.
inline constexpr double kRoundingOverPenalty = kVariates * kPromisedGap / 4;
/// A pair has a direction of its own if its pivot is this far over the rounding. A rank is in no
/// doubt if no pivot lies in between.
inline constexpr double kClearOfRounding = 1e3;
/// A pivot inherits the rounding of the earlier ones, some hundred times over.
inline constexpr double kPivotsRounding = 1e2;
/// Errors e in the correlations move a variate by about e times the root of the sum of the
/// inflation factors, and times the length of its direction, which this allows for.
inline constexpr double kDirectionLength = 3;

// Gram matrices in fixed point. Their entries' errors are independent, with a mean of 0 and a
// deviation d of at most half a step. Let c be the eigenvalue of K where the penalty takes over.

/// They move mu by w' E w times the penalty, which has a deviation of at most sqrt(2) d / c for
/// each of two views. This many deviations are allowed for, and twice the root of the block for
/// ties.
inline constexpr double kRoundingDeviations = 5;
/// E has a norm of about 2 d sqrt(n), and moves a variate of root r by at most half of that over
/// r c. A promised pair has a root of at least this.
inline constexpr double kLeastPromisedRoot = 0.03;

// Factors: how large the trace of E = K - L L' may be, under a penalty s.

/// RKHS penalty: E moves the smoother K / (K + s), and with it mu, by at most |E| / s.
inline constexpr double kRkhsRemainder = 1e-8;
/// Its coefficients grow as 1 / s, and new rows feel E through them, so there is a bound in s^2
/// too. Its factor is measured; extrapolation.cpp checks the result.
inline constexpr double kRkhsRemainderForNewRows = 1e-9;
/// Coefficient penalty: E moves K^2 / (K^2 + s) by at most 0.65 |E| / sqrt(s), and mu by far less,
/// since E is spread over many directions that the leading pairs hardly use.
inline constexpr double kCoefficientRemainder = 1e-7;
/// However strong the penalty: the share of what is left of K at the last pair wanted. Over the
/// promised gap that moves a direction by 1e-4 at worst, and by far less as E is spread.
inline constexpr double kRemainderAtLastPair = 1e-7;
/// Rounding may hide eigenvalues of K up to this share of the one where the penalty takes over.
inline constexpr double kHiddenSpectrum = kVariates;

/// A ridge regression by conjugate gradients keeps this share of its residual's energy. Its
/// variates are then off by 1e-9 times the root of the condition number, which may be 1e8.
inline constexpr double kRidgeEnergy = 1e-18;

// Sparse fits: by how much of its length a variate may still move in a sweep. At a rate of
// convergence c, it is then c / (1 - c) times that from its limit.

/// Keeps the correlations within 1e-8 at the usual rates, and the variates within 1e-5 up to
/// 0.9999.
inline constexpr double kSparseFit = 1e-9;
/// For held-out scores, whose standard errors are thousands of times as large.
inline constexpr double kSparseScore = 1e-7;
/// For a permuted statistic, which is only ranked among others.
inline constexpr double kSparseStatistic = 1e-5;
/// Products of columns with a target tie if they differ by less than this share of the largest. A
/// column and its copy in other units differ by some rounding errors, and in a root by hundreds.
inline constexpr double kTie = 1e-12;

}  // namespace orkcca::detail::tolerance
