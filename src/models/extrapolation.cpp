#include "models/extrapolation.hpp"

#include "base/memory.hpp"
#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// The promise for new rows. Measured errors stay under half of the estimate.
constexpr double kAllowedEstimate = 1e-5;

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

/// The trace of E up to which the term keeps the promise.
///
/// By Cauchy and Schwarz it is at most the root of E(row, row) alpha' E alpha. The first is about
/// the kernel's variance at most. The second is about |alpha|^2 times E's mean diagonal, and is
/// spread over as many directions as it takes pivots to shrink E by a factor of e.
double allowed_remainder(const PivotedCholesky& cholesky, double relative_alpha) {
  Index directions = 1;
  while (directions < cholesky.rank() &&
         cholesky.remainder_at(cholesky.rank() - directions) < std::exp(1) * cholesky.remainder()) {
    ++directions;
  }
  return real(directions) * std::pow(kAllowedEstimate * real(cholesky.rows()) / relative_alpha, 2) /
         cholesky.centered_trace();
}

/// The largest of `values` among the pairs that the promise covers: those whose mu stands 1e-3 from
/// its neighbours.
double largest_promised(const Vector& values, const Vector& roots) {
  const Vector mu = roots.cwiseAbs2();
  double largest = 0;
  for (Index j = 0; j < mu.size(); ++j) {
    const double above = j > 0 ? mu[j - 1] - mu[j] : 1;
    const double below = mu[j] - (j + 1 < mu.size() ? mu[j + 1] : 0);
    if (std::min(above, below) >= 1e-3) largest = std::max(largest, values[j]);
  }
  return largest;
}

/// With further columns M of the factor, E alpha is M M' alpha.
Projection through_more_pivots(FactoredView& factored, const Vector& mean, const Matrix& on_factor,
                               const Matrix& alpha, double allowed, Workers& workers) {
  PivotedCholesky& cholesky = *factored.cholesky;
  const Index rank = cholesky.rank(), step = std::clamp<Index>(rank / 8, 16, 128);
  factored.factor.rowwise() += mean.transpose();
  cholesky.resume(std::move(factored.factor));
  while (cholesky.remainder() > allowed) {
    require_memory(real(cholesky.rows() * step), "the last step of an exact kernel fit",
                   "set max_rank", workers);
    cholesky.grow(step, allowed / real(cholesky.rows()), workers);
  }
  const NystromMap map = cholesky.map();
  const Matrix factor = cholesky.release();
  const auto more = factor.rightCols(factor.cols() - rank);
  return map.project(stacked(mean, more.colwise().mean().transpose()),
                     stacked(on_factor, product(more.transpose(), alpha, workers)), workers);
}

/// E alpha is K alpha less L L' alpha, and the latter goes through the pivots.
Matrix weights_on_all_rows(const FactoredView& factored, const NystromView& view, Matrix on_factor,
                           Matrix alpha, Workers& workers) {
  add_product(-1, factored.factor.transpose(), alpha, on_factor, workers);
  const Matrix on_pivots = view.map.project(view.mean, on_factor, workers).weights;
  const Indices basis_rows = factored.cholesky->basis_rows();
  for (Index i = 0; i < on_pivots.rows(); ++i) alpha.row(basis_rows[i]) += on_pivots.row(i);
  return alpha;
}

}  // namespace

void serve_distant_rows(const Data& rows, const TrainingKernel& kernel, FactoredView& factored,
                        const NystromModel& nystrom, int view, bool orthogonal, Solution& solution,
                        Workers& workers) {
  const PivotedCholesky& cholesky = *factored.cholesky;
  const Matrix& directions = solution.directions[view];
  const bool rkhs = nystrom.penalty == Penalty::rkhs;
  Matrix alpha =
      rkhs ? rkhs_coefficients(factored.factor, view, orthogonal, solution, workers) : directions;
  const Vector relative_alpha = column_norms(alpha).cwiseQuotient(solution.deviations[view]);
  const double allowed = allowed_remainder(cholesky, relative_alpha.maxCoeff());
  if (!(std::max(cholesky.remainder(), cholesky.hidden()) > allowed)) return;
  if (rkhs) {
    // The solve ignored E too, which moves a variate by about |E| |alpha| sqrt(k(row, row) / s).
    // Measured errors reach 1.5 times that.
    const double n = real(rows.rows());
    const double moved = 2 * cholesky.hidden() * largest_promised(relative_alpha, solution.roots) *
                         std::sqrt(cholesky.centered_trace() / solution.regularization[view]) / n;
    require(moved < kAllowedEstimate, "the kernel of ", kViewName[view],
            " cannot be resolved in double precision for new rows at this regularization; raise "
            "regularization");
  } else {
    // With L'L = C C', the directions are coordinates in the orthonormal L inverse(C)'.
    solve_triangular(nystrom.moments.mixing(view).transpose(), alpha, workers);
    alpha = product(factored.factor, alpha, workers);
  }
  alpha.rowwise() -= alpha.colwise().mean();

  const NystromView& own = nystrom.views[view];
  const Matrix on_factor = nystrom.moments.on_factor(view, directions, workers);
  Projection& projection = solution.projections[view];
  if (cholesky.hidden() <= allowed) {
    projection = through_more_pivots(factored, own.mean, on_factor, alpha, allowed, workers);
    return;
  }
  Projection whole{kernel.basis(),
                   {},
                   weights_on_all_rows(factored, own, on_factor, alpha, workers),
                   Vector::Zero(alpha.cols())};
  // E is 0 at the anchor, so there the two projections agree.
  const RowMatrix anchor = read_rows(rows, kViewName[view], cholesky.basis_rows().back(), 1);
  whole.offset =
      (Projector(whole).apply(anchor, workers) - Projector(projection).apply(anchor, workers))
          .transpose();
  projection = std::move(whole);
}

}  // namespace orkcca::detail
