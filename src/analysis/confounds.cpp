#include "analysis/confounds.hpp"

#include "base/check.hpp"
#include "data/columns.hpp"
#include "features/linear_features.hpp"
#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// Each round about halves what an outlier still moves.
constexpr int kRounds = 15;
/// Keeps the weighted regression regular where a confound's rows are all outliers.
constexpr double kLeastWeight = 1e-6;

}  // namespace

Adjustment adjustment_for(const Data& confounds, Index rows, Workers& workers) {
  const Data labelled = confounds.called("confounds");
  require_not_empty(labelled);
  require(confounds.rows() == rows, "confounds has ", confounds.rows(), " rows and X has ", rows);
  const LinearFeatures spanned(Scatter::of_rows(labelled, workers), 0, true, 0, workers);
  require(rows - spanned.rank() >= 3, "the confounds have rank ", spanned.rank(),
          ", which leaves too few of the ", rows, " rows to permute");
  return spanned.rank() > 0 ? Adjustment(spanned.frame()) : Adjustment(rows);
}

Matrix residuals(const Data& data, const Adjustment& adjustment, Workers& workers) {
  const Columns columns = Columns::of(data, workers);
  Matrix rest = read_all(data, workers);
  adjustment.apply(rest, workers);
  // What is left of a column that the confounds explain is rounding.
  const Vector noise = noise_of(columns.deviation(), columns.mean(), columns.epsilons);
  for (Index j = 0; j < rest.cols(); ++j) {
    if (length(rest.col(j)) <= noise[j] * std::sqrt(real(rest.rows()))) rest.col(j).setZero();
  }
  return rest;
}

Matrix robust_residuals(const Matrix& plain, const Adjustment& adjustment, bool scale,
                        Workers& workers) {
  const Index n = plain.rows();
  Matrix design = adjustment.confounds(), rest = plain;
  append_columns(design, Vector::Constant(n, 1 / std::sqrt(real(n))));
  Vector unit = column_norms(plain);
  if (!scale) unit.setConstant(length(unit));
  unit = inverse_or_zero(unit);
  for (int round = 0; round < kRounds; ++round) {
    const Vector lengths = (rest * unit.asDiagonal()).rowwise().norm();
    Vector sorted = lengths;
    std::nth_element(sorted.begin(), sorted.begin() + n / 2, sorted.end());
    if (sorted[n / 2] == 0) break;
    const Matrix weighted =
        (sorted[n / 2] / lengths.array()).min(1.0).max(kLeastWeight).matrix().asDiagonal() * design;
    Matrix slopes = product(weighted.transpose(), rest, workers);
    solve_cholesky(semidefinite_cholesky(product(weighted.transpose(), design, workers), workers),
                   slopes, workers);
    add_product(-1, design, slopes, rest, workers);
  }
  return rest;
}

}  // namespace orkcca::detail
