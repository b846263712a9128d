#include "models/score.hpp"

#include "kernels/columns.hpp"

namespace orkcca::detail {

Matrix unit_columns(Matrix columns) {
  const Vector anchor = columns.row(0);
  columns.rowwise() -= anchor.transpose();
  const Vector offset = columns.colwise().mean();
  columns.rowwise() -= offset.transpose();
  const Vector deviation =
      deviation_above_rounding(column_norms(columns), anchor + offset,
                               Vector::Constant(columns.cols(), kEpsilon), columns.rows());
  return columns * inverse_or_zero(deviation * std::sqrt(real(columns.rows() - 1))).asDiagonal();
}

Vector paired_correlations(const Matrix& u, const Matrix& v) {
  return unit_columns(u).cwiseProduct(unit_columns(v)).colwise().sum().cwiseMax(-1).cwiseMin(1);
}

}  // namespace orkcca::detail
