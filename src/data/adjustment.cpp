#include "data/adjustment.hpp"

#include "linalg/products.hpp"

namespace orkcca::detail {

Vector Adjustment::center(Eigen::Ref<Matrix> columns) const {
  Vector means(columns.cols());
  for (Index j = 0; j < columns.cols(); ++j) {
    auto column = columns.col(j).array();
    const double anchor = column[0], offset = (column - anchor).sum() / total_weight();
    column = column - anchor - offset;
    means[j] = anchor + offset;
  }
  return means;
}

Matrix Adjustment::remove_confounds(Out columns, Workers& workers) const {
  Matrix coordinates = product(confounds_.transpose(), columns, workers);
  add_product(-1, confounds_, coordinates, columns, workers);
  return coordinates;
}

void Adjustment::apply(Matrix& columns, Workers& workers) const {
  center(columns);
  // The second round takes what rounding left of the first.
  for (int round = 0; round < 2; ++round) remove_confounds(columns, workers);
}

Vector Adjustment::center_products(Eigen::Ref<Matrix> products, const Vector& sums) const {
  const Vector means = sums / total_weight();
  for (Index j = 0; j < sums.size(); ++j) {
    products.col(j).tail(sums.size() - j) -= sums.tail(sums.size() - j) * means[j];
  }
  return means;
}

void Adjustment::center_gram(Out block, const double* row_means, const double* column_means,
                             double grand_mean) {
  for (Index i = 0; i < block.rows; ++i) {
    double* row = block.at(i, 0);
    const double excess = row_means[i] - grand_mean;
    for (Index j = 0; j < block.cols; ++j) row[j] = row[j] - column_means[j] - excess;
  }
}

}  // namespace orkcca::detail
