#pragma once

#include "base/workers.hpp"
#include "linalg/strided.hpp"

namespace orkcca::detail {

/// Turns the lower triangle of `a` into L with a = L L'. The upper one is neither read nor
/// written. False if `a` is not positive definite.
[[nodiscard]] bool cholesky(Matrix& a, Workers& workers);

/// While the variance inflation factors sum to less, a Cholesky factor keeps about ten digits.
inline constexpr double kSafeInflation = 1e6;

/// Whether the trace of inverse(L L'), which for correlations is that sum, is under a limit.
bool inflation_is_under(const Matrix& lower, double limit, Workers& workers);
/// As cholesky(), for correlations with zeros above. False unless it keeps those digits.
[[nodiscard]] bool cholesky_keeps_digits(Matrix& correlations, Workers& workers);

/// L, with zeros above, for an a + added I that is positive semidefinite but for rounding. Where
/// rounding gets in the way, the diagonal is raised by the least relative amount that will do.
Matrix semidefinite_cholesky(const Matrix& a, Workers& workers, double added = 0);

/// b = inverse(t) b, where t is a lower triangular Matrix or its transpose. To solve from the
/// right, pass b's transpose.
void solve_triangular(In t, Out b, Workers& workers);

/// b = inverse(L L') b
void solve_cholesky(const Matrix& lower, Out b, Workers& workers);

/// c = inverse(left) c inverse(right)', for lower triangles.
void whiten(const Matrix& left, Matrix& c, const Matrix& right, Workers& workers);

Matrix inverse_of_lower(const Matrix& lower, Workers& workers);

}  // namespace orkcca::detail
