#include "features/links.hpp"

#include <Eigen/Eigenvalues>

namespace orkcca::detail {

Links::Links(const Matrix& weights) : weights_(weights / weights.maxCoeff()) {
  const Index last = views() - 1;
  if (is_complete()) {
    weights_ /= real(last);
    perron_vector_.setConstant(views(), 1 / std::sqrt(real(views())));
    spectral_gap_ = real(views()) / real(last);
  } else {
    const Eigen::SelfAdjointEigenSolver<Matrix> spectrum(weights_);
    const double largest = spectrum.eigenvalues()[last];
    weights_ /= largest;
    perron_vector_ = spectrum.eigenvectors().col(last).cwiseAbs();
    spectral_gap_ = 1 - spectrum.eigenvalues()[last - 1] / largest;
  }
  for (Index a = 0; a < views(); ++a) {
    for (Index b = a; b < views(); ++b) {
      if (weight(a, b) > 0) all_.push_back({a, b, weight(a, b)});
    }
  }
}

Matrix Links::times(const Matrix& z) const {
  const Index n = z.rows() / views();
  Matrix sums(z.rows(), z.cols());
  for (Index view = 0; view < views(); ++view) {
    sums.middleRows(view * n, n) =
        sum(view, [&](Index other) { return z.middleRows(other * n, n); });
  }
  return sums;
}

Links Links::complete(Index views) {
  return Links(Matrix::Ones(views, views) - Matrix::Identity(views, views));
}

}  // namespace orkcca::detail
