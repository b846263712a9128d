#include "data/adjustment.hpp"

#include "linalg/products.hpp"

namespace orkcca::detail {

Adjustment::Adjustment(Index rows, const Vector& weights)
    : size_(rows, weights),
      weights_(weights * size_.scale()),
      roots_(weights_.cwiseSqrt()),
      confounds_(rows, 0) {
  if (weights_.size() > 0) weights_.maxCoeff(&heaviest_);
}

double Adjustment::center_column(Eigen::Ref<Vector> values) const {
  auto column = values.array();
  const double anchor = column[heaviest_], offset = mean_of((column - anchor).matrix());
  column = column - anchor - offset;
  if (roots_.size() > 0) column *= roots_.array();
  return anchor + offset;
}

Vector Adjustment::center(Eigen::Ref<Matrix> columns) const {
  Vector means(columns.cols());
  for (Index j = 0; j < columns.cols(); ++j) means[j] = center_column(columns.col(j));
  return means;
}

void Adjustment::project(Eigen::Ref<Matrix> columns, Workers& workers) const {
  if (roots_.size() == 0) center(columns);
  for (Index j = 0; j < columns.cols() && roots_.size() > 0; ++j) {
    columns.col(j) -= columns.col(j).dot(roots_) / total_weight() * roots_;
  }
  if (confounds_.cols() > 0) remove_confounds(columns, workers);
}

Matrix Adjustment::weighed(Matrix columns) const {
  if (roots_.size() > 0) columns.array().colwise() *= roots_.array();
  return columns;
}

Matrix Adjustment::unweighed(Matrix columns) const {
  if (roots_.size() > 0) columns.array().colwise() /= roots_.array();
  return columns;
}

Matrix Adjustment::remove_confounds(Out columns, Workers& workers) const {
  return project_off(confounds_, columns, workers);
}

void Adjustment::apply(Matrix& columns, Workers& workers) const {
  center(columns);
  // The second round takes what rounding left of the first.
  for (int round = 0; round < 2 && confounds_.cols() > 0; ++round)
    remove_confounds(columns, workers);
}

Vector Adjustment::center_products(Eigen::Ref<Matrix> products, const Vector& sums) const {
  const Vector means = sums / size_.sum;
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
