#include "models/extrapolation.hpp"

#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// The promise is 1e-5, and measured errors stay under 0.35 of the estimate.
constexpr double kAllowedEstimate = 2e-5;

/// The training variates of directions scaled to a'Ba = 1, and what that scaling was.
std::pair<Matrix, Vector> normalized_variates(const Solution& solution, int view, double n) {
  const Eigen::ArrayXd lengths = solution.deviations[view] * std::sqrt(n - 1);
  const Eigen::ArrayXd scaling = (lengths.square() + n * solution.regularization[view]).rsqrt();
  return {solution.unit_variates[view] * (lengths * scaling).matrix().asDiagonal(), scaling};
}

/// Under the RKHS penalty s, a pair with root r and variates u and v has r s alpha = v - r u. With
/// orthogonal pairs, the right side also holds multiples of the earlier alpha.
Matrix rkhs_coefficients(const Matrix& factor, int view, bool orthogonal, const Solution& solution,
                         Workers& workers) {
  const double n = real(factor.rows());
  const auto [u, scaling] = normalized_variates(solution, view, n);
  Matrix alpha = normalized_variates(solution, 1 - view, n).first - u * solution.roots.asDiagonal();
  for (Index j = 0; j < alpha.cols(); ++j) {
    if (orthogonal && j > 0) {
      const Matrix along = product(solution.directions[view].leftCols(j).transpose(),
                                   product(factor.transpose(), alpha.col(j), workers), workers);
      add_product(-1, alpha.leftCols(j), along, alpha.col(j), workers);
    }
    // A pair without correlation has no direction of its own.
    const bool is_real = solution.roots[j] > 1e-6 * solution.roots[0];
    alpha.col(j) *=
        is_real ? 1 / (solution.roots[j] * n * solution.regularization[view] * scaling[j]) : 0;
  }
  return alpha;
}

}  // namespace

Extrapolation::Extrapolation(const FactoredView& factored, const NystromModel& nystrom,
                             const Solution& solution, int view, bool orthogonal, Workers& workers)
    : factored_(factored),
      nystrom_(nystrom),
      solution_(solution),
      view_(view),
      alpha_(nystrom.penalty == Penalty::rkhs
                 ? rkhs_coefficients(factored.factor, view, orthogonal, solution, workers)
                 : solution.directions[view]) {}

/// By Cauchy and Schwarz the term is at most the root of E(row, row) alpha' E alpha. The first is
/// about the kernel's variance at most, and the second about |alpha|^2 times E's mean diagonal.
double Extrapolation::excess() const {
  return std::sqrt(nystrom_.views[view_].trace() * factored_.unresolved) / real(nystrom_.rows) *
         column_norms(alpha_).cwiseQuotient(solution_.deviations[view_]).maxCoeff() /
         kAllowedEstimate;
}

Projection Extrapolation::completed(const Data& rows, const TrainingKernel& kernel,
                                    Workers& workers) const {
  Matrix alpha = alpha_;
  if (nystrom_.penalty == Penalty::coefficients) {
    // With L'L = C C', that basis is L inverse(C)'.
    solve_triangular(nystrom_.moments.mixing(view_).transpose(), alpha, workers);
    alpha = product(factored_.factor, alpha, workers);
  }
  alpha.rowwise() -= alpha.colwise().mean();

  // E alpha is K alpha less L L' alpha, and the latter goes through the pivots.
  const NystromView& own = nystrom_.views[view_];
  Matrix on_factor = nystrom_.moments.on_factor(view_, solution_.directions[view_], workers);
  add_product(-1, factored_.factor.transpose(), alpha, on_factor, workers);
  const Matrix on_pivots = own.map.project(own.mean, on_factor, workers).weights;
  for (Index i = 0; i < on_pivots.rows(); ++i)
    alpha.row(factored_.basis_rows[i]) += on_pivots.row(i);
  Projection whole{kernel.basis(), {}, alpha, Vector::Zero(alpha.cols())};
  // E is 0 at the anchor, so there the two projections agree.
  const RowMatrix anchor = read_rows(rows, kViewName[view_], factored_.basis_rows.back(), 1);
  whole.offset = (Projector(whole).apply(anchor, workers) -
                  Projector(solution_.projections[view_]).apply(anchor, workers))
                     .transpose();
  return whole;
}

}  // namespace orkcca::detail
