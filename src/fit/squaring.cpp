#include "fit/squaring.hpp"

#include "linalg/spectral.hpp"
#include "solver/tolerances.hpp"

namespace orkcca::detail {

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
  const Eigen::ArrayXd values = symmetric_eigen(own, 0, workers).values.head(rank).cwiseMax(1e-300);
  return values / (values + penalty);
}

}  // namespace orkcca::detail
