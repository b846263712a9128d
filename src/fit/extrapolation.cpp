#include "fit/extrapolation.hpp"

#include "base/memory.hpp"
#include "linalg/products.hpp"
#include "linalg/triangular.hpp"
#include "solver/tolerances.hpp"

namespace orkcca::detail {
namespace {

/// The trace of E up to which the term keeps the promise.
///
/// By Cauchy and Schwarz it is at most the root of E(row, row) alpha' E alpha. The first is about
/// the kernel's variance at most. The second is about |alpha|^2 times E's mean diagonal, and is
/// spread over as many directions as it takes pivots to shrink E by a factor of e. Measured errors
/// stay under half of that estimate.
double allowed_remainder(const PivotedCholesky& cholesky, double total_weight,
                         double relative_alpha) {
  Index directions = 1;
  while (directions < cholesky.rank() &&
         cholesky.remainder_at(cholesky.rank() - directions) < std::exp(1) * cholesky.remainder()) {
    ++directions;
  }
  return real(directions) * real(cholesky.rows()) * total_weight *
         std::pow(tolerance::kVariates / relative_alpha, 2) / cholesky.centered_trace();
}

/// The largest of `values` among the pairs that the promise covers: those whose mu stands apart
/// from its neighbours.
double largest_promised(const Vector& values, const Vector& roots) {
  const Vector mu = roots.cwiseAbs2();
  double largest = 0;
  for (Index j = 0; j < mu.size(); ++j) {
    const double above = j > 0 ? mu[j - 1] - mu[j] : 1;
    const double below = mu[j] - (j + 1 < mu.size() ? mu[j + 1] : 0);
    if (std::min(above, below) >= tolerance::kPromisedGap) largest = std::max(largest, values[j]);
  }
  return largest;
}

/// With further columns N of the factor, E alpha is N N' alpha.
Projection through_more_pivots(FactoredKernel factored, const Adjustment& adjustment,
                               const Matrix& on_factor, const Matrix& alpha, double allowed,
                               Workers& workers) {
  PivotedCholesky& cholesky = factored.cholesky;
  const Vector& mean = factored.factor.mean;
  const Index rank = cholesky.rank(), step = std::clamp<Index>(rank / 8, 16, 128);
  add_product(1, adjustment.confounds(), factored.factor.confounded, factored.columns, workers);
  factored.columns = adjustment.unweighed(std::move(factored.columns));
  factored.columns.rowwise() += mean.transpose();
  cholesky.resume(std::move(factored.columns));
  while (cholesky.remainder() > allowed) {
    require_memory(real(cholesky.rows() * step), "the last step of an exact kernel fit",
                   "set max_rank", workers);
    cholesky.grow(step, allowed / adjustment.total_weight(), workers);
  }
  const NystromMap map = cholesky.map();
  Matrix factor = cholesky.release(), confounded = factored.factor.confounded;
  auto more = factor.rightCols(factor.cols() - rank);
  const Vector means = stacked(mean, adjustment.center(more));
  append_columns(confounded, adjustment.remove_confounds(more, workers));
  const Matrix coefficients = stacked(on_factor, product(more.transpose(), alpha, workers));
  Projection projection = map.project(means, coefficients, workers);
  projection.confounded = product(confounded, coefficients, workers);
  return projection;
}

/// E alpha is K alpha less L L' alpha, and the latter goes through the pivots.
Matrix weights_on_all_rows(const FactoredKernel& factored, const Adjustment& adjustment,
                           Matrix on_factor, Matrix alpha, Workers& workers) {
  add_product(-1, factored.columns.transpose(), alpha, on_factor, workers);
  const Matrix on_pivots = std::get<NystromMap>(factored.factor.map)
                               .project(factored.factor.mean, on_factor, workers)
                               .weights;
  alpha = adjustment.weighed(std::move(alpha));
  const Indices basis_rows = factored.cholesky.basis_rows();
  for (Index i = 0; i < on_pivots.rows(); ++i) alpha.row(basis_rows[i]) += on_pivots.row(i);
  return alpha;
}

}  // namespace

/// Under the RKHS penalty s, a component with root r has r s alpha = v - r u, where u is the view's
/// variate and v the linked sum of all. With orthogonal pairs, the right side also holds multiples
/// of the earlier alpha.
Matrix rkhs_coefficients(const Features& features, Index view, const Matrix& factor,
                         const Solution& solution, Workers& workers) {
  const auto variates = [&](Index of) -> Matrix {
    const SolvedView& solved = solution.views[of];
    return solved.unit_variates *
           (features.adjustment.size().unit_length() * solved.deviations.cwiseProduct(solved.sizes))
               .asDiagonal();
  };
  const SolvedView& own = solution.views[view];
  const double penalty = features.adjustment.total_weight() * features.views[view].regularization;
  Matrix alpha =
      features.settings.links.sum(view, variates) - variates(view) * solution.roots.asDiagonal();
  for (Index j = 0; j < alpha.cols(); ++j) {
    if (features.settings.orthogonal && j > 0) {
      const Matrix along = product(own.directions.leftCols(j).transpose(),
                                   product(factor.transpose(), alpha.col(j), workers), workers);
      add_product(-1, alpha.leftCols(j), along, alpha.col(j), workers);
    }
    // A pair without correlation has no direction of its own.
    const bool is_real = solution.roots[j] > 1e-6 * solution.roots[0] && own.sizes[j] > 0;
    alpha.col(j) *= is_real ? 1 / (solution.roots[j] * penalty * own.sizes[j]) : 0;
  }
  return alpha;
}

void serve_distant_rows(const Features& features, Index view, const Data& rows,
                        FactoredKernel factored, Solution& solution, Workers& workers) {
  const PivotedCholesky& cholesky = factored.cholesky;
  const Adjustment& adjustment = features.adjustment;
  SolvedView& solved = solution.views[view];
  const bool rkhs = features.settings.views[view].penalty == Penalty::rkhs;
  Matrix alpha = rkhs ? rkhs_coefficients(features, view, factored.columns, solution, workers)
                      : solved.directions;
  const Vector relative_alpha =
      column_norms(alpha).cwiseProduct(inverse_or_zero(solved.deviations));
  const double allowed =
      allowed_remainder(cholesky, adjustment.total_weight(), relative_alpha.maxCoeff());
  if (!(std::max(cholesky.remainder(), cholesky.hidden()) > allowed)) return;
  if (rkhs) {
    // The solve ignored E too, which moves a variate by about |E| |alpha| sqrt(k(row, row) / s).
    // Measured errors reach 1.5 times that.
    const double n = adjustment.total_weight();
    const double moved =
        2 * cholesky.hidden() * largest_promised(relative_alpha, solution.roots) *
        std::sqrt(cholesky.centered_trace() / features.views[view].regularization) / n;
    require(moved < tolerance::kVariates, "the kernel of ", rows.label(),
            " cannot be resolved in double precision for new rows at this regularization; raise "
            "regularization");
  } else {
    // With L'L = M M', the directions are coordinates in the orthonormal L inverse(M)'.
    solve_triangular(factored.moments.mixing(view).transpose(), alpha, workers);
    alpha = product(factored.columns, alpha, workers);
  }
  adjustment.project(alpha, workers);

  const Matrix on_factor = factored.moments.on_factor(view, solved.directions, workers);
  Projection& projection = solved.projection;
  if (cholesky.hidden() <= allowed) {
    projection =
        through_more_pivots(std::move(factored), adjustment, on_factor, alpha, allowed, workers);
    return;
  }
  Projection whole{factored.kernel.basis(),
                   {},
                   weights_on_all_rows(factored, adjustment, on_factor, alpha, workers),
                   Vector::Zero(alpha.cols()),
                   projection.confounded};
  // E is 0 at the anchor, so there the two projections agree.
  const RowMatrix anchor = read_rows(rows, cholesky.basis_rows().back(), 1);
  whole.offset =
      (Projector(whole).apply(anchor, workers) - Projector(projection).apply(anchor, workers))
          .transpose();
  projection = std::move(whole);
}

}  // namespace orkcca::detail
