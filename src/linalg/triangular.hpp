#pragma once

#include <optional>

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

/// b = inverse(L) b, for b that is lower triangular too.
void solve_lower(const Matrix& lower, Matrix& b, Workers& workers);
/// The lower triangle of a = inverse(L) a inverse(L)', for symmetric `a`.
void whiten_symmetric(const Matrix& lower, Matrix& a, Workers& workers);
/// c = inverse(left) c inverse(right)', for lower triangles.
void whiten(const Matrix& left, Matrix& c, const Matrix& right, Workers& workers);

Matrix inverse_of_lower(const Matrix& lower, Workers& workers);

/// Many solves for thin matrices with one positive definite matrix. Copies share its factor.
class Inverse {
 public:
  /// From the lower triangle. Nothing if it is not positive definite.
  static std::optional<Inverse> of(Matrix a, Workers& workers);
  Matrix operator()(const Matrix& b) const;
  /// L below the diagonal and L' above it, so that both solves read along memory.
  const Matrix& factor() const { return *factor_; }

 private:
  Inverse(std::shared_ptr<const Matrix> factor, Workers& workers)
      : factor_(std::move(factor)), workers_(&workers) {}

  std::shared_ptr<const Matrix> factor_;
  Workers* workers_;
};

}  // namespace orkcca::detail
