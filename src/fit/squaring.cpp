#include "fit/squaring.hpp"

#include "linalg/panels.hpp"
#include "linalg/spectral.hpp"
#include "linalg/triangular.hpp"
#include "solver/tolerances.hpp"

namespace orkcca::detail {

std::optional<Vector> spectrum_by_quadrature(Index size, const Pencil::Operator& apply,
                                             Workers& workers) {
  constexpr Index kNodes = 12 * kPanel;
  const Pencil pencil{size, [](const Matrix& w) { return w; }, symmetric_step(apply, workers)};
  Lanczos lanczos(pencil, kPanel, size, workers);
  if (!lanczos.grow_to(kNodes)) return {};
  lanczos.solve(kNodes);
  const Vector counts =
      lanczos.ritz().topRows(kPanel).colwise().squaredNorm() * real(size) / kPanel;
  Vector values(size);
  double passed = counts[0];
  for (Index i = 0, node = 0; i < size; ++i) {
    while (passed < real(i) + 0.5 && node + 1 < kNodes) passed += counts[++node];
    values[i] = lanczos.values()[node];
  }
  return values;
}

bool outweighs_rounding(double penalty, const Vector& diagonal, double rounding) {
  return rounding * std::sqrt(real(diagonal.size())) * diagonal.maxCoeff() <
         tolerance::kRoundingOverPenalty * penalty;
}

SquaredRank SquaredRank::of(const SemidefiniteFactor& factor, double least, double noise) {
  const double doubtful = std::max(tolerance::kPivotsRounding * least, noise);
  return {factor.rank_above(doubtful), factor.rank_above(tolerance::kClearOfRounding * doubtful)};
}

bool SquaredRank::settles_count(const Settings& settings, const Indices& ranks) const {
  if (settings.n_components) return *settings.n_components <= clear;
  return clear > *std::min_element(ranks.begin(), ranks.end());
}

Vector smoother_of_products(const Matrix& own, double penalty, Index rank, Workers& workers) {
  // The eigenvalues themselves would take longer than the fit's own solve.
  if (own.rows() > 400) {
    const Matrix lower = semidefinite_cholesky(own, workers, penalty);
    const auto smooth = [&](const Matrix& z) -> Matrix {
      Matrix solved = z;
      solve_cholesky(lower, solved, workers);
      return z - penalty * solved;
    };
    if (const auto found = spectrum_by_quadrature(own.rows(), smooth, workers)) {
      return found->head(rank).cwiseMax(1e-300).cwiseMin(1);
    }
  }
  const Eigen::ArrayXd values = symmetric_eigen(own, 0, workers).values.head(rank).cwiseMax(1e-300);
  return values / (values + penalty);
}

void SquaredFeatures::set_moments(ByView<Matrix> own,
                                  const std::function<Matrix(Index, Index)>& cross,
                                  Workers& workers) {
  count_ = settings.count_within(ranks());
  std::vector<Matrix> linked;
  for (const auto& [a, b, weight] : settings.links.all()) linked.push_back(cross(a, b));
  moments_.emplace(settings.links, std::move(own), std::move(linked),
                   ByView<Penalty>(views.size(), Penalty::rkhs), workers);
}

Vector SquaredFeatures::smoother_eigenvalues(Index view, Workers& workers) const {
  return smoother_of_products(moments_->own(view),
                              adjustment.total_weight() * views[view].regularization,
                              views[view].rank, workers);
}

}  // namespace orkcca::detail
