#include "analysis/confounds.hpp"

#include "base/check.hpp"
#include "features/linear_features.hpp"
#include "kernels/columns.hpp"
#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// Each round about halves what an outlier still moves.
constexpr int kRounds = 15;
/// Keeps the weighted regression regular where a confound's rows are all outliers.
constexpr double kLeastWeight = 1e-6;

Matrix centered(const Data& data, const char* name, const Columns& columns, Workers& workers) {
  RowMatrix rows = read_all(data, name, workers);
  columns.center_and_scale(rows, Vector::Ones(data.cols()));
  return rows;
}

}  // namespace

Matrix confound_basis(const Data& confounds, Index rows, Workers& workers) {
  require_not_empty(confounds, "confounds");
  require(confounds.rows() == rows, "confounds has ", confounds.rows(), " rows and X has ", rows);
  const Columns columns = Columns::of(confounds, "confounds", workers);
  // The centred confounds are a root of their own scatter.
  const Scatter scatter{rows,
                        {columns.count(), 0},
                        {},
                        columns.anchor,
                        columns.offset,
                        centered(confounds, "confounds", columns, workers),
                        columns.epsilons,
                        {}};
  const LinearFeatures spanned(scatter, 0, true, workers);
  require(rows - spanned.rank() >= 3, "the confounds have rank ", spanned.rank(),
          ", which leaves too few of the ", rows, " rows to permute");
  return spanned.rank() > 0 ? spanned.frame() : Matrix(rows, 0);
}

Matrix residuals(const Data& data, const char* name, const Matrix& basis, Workers& workers) {
  const Columns columns = Columns::of(data, name, workers);
  Matrix rest = centered(data, name, columns, workers);
  // The second round takes what rounding left of the first.
  for (int round = 0; round < 2; ++round) {
    add_product(-1, basis, product(basis.transpose(), rest, workers), rest, workers);
  }
  // What is left of a column that the confounds explain is rounding.
  const Vector noise = noise_of(columns.deviation(), columns.mean(), columns.epsilons);
  for (Index j = 0; j < rest.cols(); ++j) {
    if (length(rest.col(j)) <= noise[j] * std::sqrt(real(rest.rows()))) rest.col(j).setZero();
  }
  return rest;
}

Matrix robust_residuals(const Matrix& plain, const Matrix& basis, bool scale, Workers& workers) {
  const Index n = plain.rows();
  Matrix design = basis, rest = plain;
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
