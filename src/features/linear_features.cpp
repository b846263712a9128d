#include "features/linear_features.hpp"

#include "linalg/products.hpp"
#include "linalg/qr.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// A column is dependent if the others explain it to within this share of its spread.
constexpr double kDependence = 1e-13;

/// An orthonormal frame of what the columns span beyond a noise of 1 each.
Matrix frame_above_noise(Matrix columns, Workers& workers) {
  if (columns.cols() > columns.rows()) columns = Qr(columns.transpose(), workers).r().transpose();
  const Qr plain(columns, workers);
  if (inverse_of_lower(plain.r().transpose(), workers).squaredNorm() < 1) {
    return plain.thin_q(workers);
  }
  return Qr::revealing_rank(std::move(columns), 1, workers).thin_q(workers);
}

}  // namespace

LinearFeatures::LinearFeatures(const Scatter& scatter, int view, bool standardize,
                               Workers& workers) {
  const Vector deviation = scatter.deviation(view), mean = scatter.mean(view);
  units_ = standardize ? inverse_or_zero(deviation) : Vector::Ones(deviation.size());
  for (Index j = 0; j < deviation.size(); ++j) {
    if (deviation[j] > 0) varying_.push_back(j);
  }
  if (varying_.empty()) return;
  // Large columns first: then the QR factorisations below keep the small ones' digits.
  if (!standardize) {
    std::stable_sort(varying_.begin(), varying_.end(),
                     [&](Index a, Index b) { return deviation[a] > deviation[b]; });
  }
  const auto scaled_by = [&](const Vector& factors) {
    Matrix columns(scatter.root.rows(), count_of(varying_));
    for (Index j = 0; j < columns.cols(); ++j) {
      columns.col(j) = scatter.root_of(view).col(varying_[j]) * factors[varying_[j]];
    }
    return columns;
  };
  // A column with a large mean was rounded coarsely before we saw it.
  const Vector noise = std::sqrt(real(scatter.rows - 1)) *
                       (kDependence * deviation).cwiseMax(kEpsilon * mean.cwiseAbs());
  frame_ = frame_above_noise(scaled_by(inverse_or_zero(noise)), workers);
  shape_ = product(frame_.transpose(), scaled_by(units_), workers);
  if (rank() == count_of(varying_)) return;
  const Qr rows(shape_.transpose(), workers);
  shape_ = rows.r().transpose();
  row_space_ = rows.thin_q(workers);
}

Matrix LinearFeatures::weights(const Matrix& directions, Workers& workers) const {
  const Matrix varying =
      row_space_.size() > 0 ? product(row_space_, directions, workers) : directions;
  Matrix all = Matrix::Zero(units_.size(), directions.cols());
  for (Index j = 0; j < varying.rows(); ++j) {
    all.row(varying_[j]) = varying.row(j) * units_[varying_[j]];
  }
  return all;
}

}  // namespace orkcca::detail
