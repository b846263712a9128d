#include "features/linear_features.hpp"

#include "base/check.hpp"
#include "data/columns.hpp"
#include "linalg/products.hpp"
#include "linalg/qr.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// An orthonormal frame of what the columns span beyond a noise of 1 each.
Matrix frame_above_noise(Matrix columns, Workers& workers) {
  if (columns.cols() > columns.rows()) columns = Qr(columns.transpose(), workers).r().transpose();
  const Qr plain(columns, workers);
  if (inverse_of_lower(plain.r().transpose(), workers).squaredNorm() < 1) {
    return plain.thin_q(workers);
  }
  // A pivot adds up the noise of all the columns that explain it. A second factorisation brings the
  // diagonal near the singular values (Stewart, "The QLP approximation", 1999).
  const Qr pivoted = Qr::revealing_rank(std::move(columns), 1, workers);
  if (pivoted.rank() == 0) return pivoted.thin_q(workers);
  const Vector sizes = Qr(pivoted.r().transpose(), workers).r().diagonal();
  Indices kept;
  for (Index j = 0; j < sizes.size(); ++j) {
    if (sizes[j] > 1) kept.push_back(j);
  }
  return take_columns(pivoted.thin_q(workers), kept);
}

}  // namespace

bool clear_of_noise(const Matrix& lower, const Vector& shares, Workers& workers) {
  return shares.cwiseAbs2().maxCoeff() * kSafeInflation < 1 ||
         (inverse_of_lower(lower, workers) * shares.asDiagonal()).squaredNorm() < 1;
}

LinearFeatures::LinearFeatures(const Scatter& scatter, Index view, bool standardize,
                               double resolution, Workers& workers) {
  const Vector deviation = scatter.deviation(view);
  units_ = standardize ? inverse_or_zero(deviation) : Vector::Ones(deviation.size());
  varying_ = positive_among(deviation);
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
  const Vector noise =
      scatter.size.unit_length() * scatter.noise(view).cwiseMax(resolution * deviation);
  const Vector lengths = take_rows(deviation, varying_) * scatter.size.unit_length();
  const Vector sizes = lengths.cwiseProduct(take_rows(units_, varying_));
  // The fast way, for columns that are far from dependent: a Cholesky factor of their correlations.
  if (count_of(varying_) <= scatter.root.rows() && sizes.minCoeff() > 1e-100 &&
      sizes.maxCoeff() < 1e100) {
    frame_ = scaled_by(inverse_or_zero(deviation * scatter.size.unit_length()));
    Matrix lower = Matrix::Zero(rank(), rank());
    add_self_product(1, frame_.transpose(), lower, workers);
    squares_safely_ =
        cholesky_keeps_digits(lower, workers) &&
        clear_of_noise(lower, take_rows(noise, varying_).cwiseQuotient(lengths), workers);
    if (squares_safely_) {
      solve_triangular(lower, frame_.transpose(), workers);
      shape_ = lower.transpose() * sizes.asDiagonal();
      return;
    }
  }
  frame_ = frame_above_noise(scaled_by(inverse_or_zero(noise)), workers);
  if (rank() == 0) return;
  shape_ = product(frame_.transpose(), scaled_by(units_), workers);
  if (rank() == count_of(varying_)) return;
  const Qr rows(shape_.transpose(), workers);
  shape_ = rows.r().transpose();
  row_space_ = rows.thin_q(workers);
}

LinearFeatures LinearFeatures::of(const Data& view, Workers& workers) {
  LinearFeatures features(Scatter::of_rows(view, workers), 0, true, 0, workers);
  require(features.rank() > 0, view.label(), " has rank 0: the view is constant");
  return features;
}

Matrix LinearFeatures::penalized_factor(double penalty, Matrix& whitened, Workers& workers) const {
  Matrix lower;
  if (penalty == 0 && squares_safely_) {
    whitened.setIdentity(rank(), rank());
    return shape_.transpose();
  } else if (penalty == 0) {
    const Qr factors(shape_, workers);
    whitened = factors.thin_q(workers);
    return factors.r().transpose();
  } else if (squares_safely_) {
    lower = self_product(shape_.transpose(), workers);
    lower.diagonal().array() += penalty;
    lower = semidefinite_cholesky(lower, workers);
  } else {
    const Matrix ridge = std::sqrt(penalty) * Matrix::Identity(rank(), rank());
    lower = Qr(stacked(shape_, ridge), workers).r().transpose();
  }
  whitened = shape_;
  solve_triangular(lower, whitened.transpose(), workers);
  return lower;
}

Matrix LinearFeatures::graded_directions(Workers& workers) const {
  if (squares_safely_) return Matrix::Identity(rank(), rank());
  // With pivoting, shape' P = Q R, and no row of R has an entry over its diagonal one.
  return Qr::revealing_rank(shape_.transpose() / shape_.cwiseAbs().maxCoeff(), 0, workers)
      .thin_q(workers);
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
