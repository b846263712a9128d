#include "analysis/robust.hpp"

#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// Each round about halves what an outlier still moves.
constexpr int kRounds = 15;
/// Keeps the weighted regression regular where a confound's rows are all outliers.
constexpr double kLeastWeight = 1e-6;
/// Of the t: the usual choice for robust regression.
constexpr double kDegreesOfFreedom = 4;

}  // namespace

Matrix robust_residuals(Matrix rows, const Matrix& confounds, const Vector& unit, Loss loss,
                        Workers& workers) {
  const Index n = rows.rows();
  const Matrix design = with_constant(confounds);
  for (int round = 0; round < kRounds; ++round) {
    Eigen::ArrayXd lengths = (rows * unit.asDiagonal()).rowwise().norm();
    Vector sorted = lengths;
    std::nth_element(sorted.begin(), sorted.begin() + n / 2, sorted.end());
    if (sorted[n / 2] == 0) break;
    lengths /= sorted[n / 2];
    Eigen::ArrayXd weights = lengths.max(1.0).inverse();
    if (loss == Loss::student)
      weights = (kDegreesOfFreedom / real(rows.cols()) + lengths.square()).inverse();
    const Matrix weighted = weights.max(kLeastWeight).matrix().asDiagonal() * design;
    Matrix slopes = product(weighted.transpose(), rows, workers);
    solve_cholesky(semidefinite_cholesky(product(weighted.transpose(), design, workers), workers),
                   slopes, workers);
    add_product(-1, design, slopes, rows, workers);
  }
  return rows;
}

}  // namespace orkcca::detail
