#include <Eigen/Eigenvalues>
#include <Eigen/Householder>

#include "base/check.hpp"
#include "linalg/backend.hpp"

namespace orkcca::detail::backend {
namespace {

/// The matrix as it lies in memory: its transpose if it is row-major.
template <class T>
auto stored(Strided<T> a) {
  using Plain = Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic>;
  using Mapped = std::conditional_t<std::is_const_v<T>, const Plain, Plain>;
  if (a.row_major) a = a.transposed();
  return Eigen::Map<Mapped, 0, Eigen::OuterStride<>>(a.data, a.rows, a.cols,
                                                     Eigen::OuterStride<>(a.stride));
}

template <class T, class Use>
void with_matrix(Strided<T> a, const Use& use) {
  auto matrix = stored(a);
  if (a.row_major) {
    use(matrix.transpose());
  } else {
    use(matrix);
  }
}

Eigen::SelfAdjointEigenSolver<Matrix> diagonalize(const Tridiagonal& t, int options,
                                                  Vector& values) {
  // Eigen's test of convergence is absolute.
  const double scale = std::max(t.diagonal.cwiseAbs().maxCoeff() + t.subdiagonal.norm(), 1e-300);
  Eigen::SelfAdjointEigenSolver<Matrix> solver;
  solver.computeFromTridiagonal(t.diagonal / scale, t.subdiagonal / scale, options);
  require(solver.info() == Eigen::Success, "the eigenvalues did not converge");
  values = solver.eigenvalues() * scale;
  return solver;
}

}  // namespace

std::string name() { return "none (Eigen)"; }

SingleThreaded::SingleThreaded() = default;
SingleThreaded::~SingleThreaded() = default;

template <class T>
void multiply(T alpha, Strided<const T> a, Strided<const T> b, T beta, Strided<T> c) {
  auto result = stored(c);
  if (beta == 0) result.setZero();
  if (beta != 0 && beta != 1) result *= beta;
  with_matrix(a, [&](const auto& left) {
    with_matrix(b, [&](const auto& right) { result.noalias() += alpha * left * right; });
  });
}

template <class T>
void multiply_self(T alpha, Strided<const T> a, T beta, Strided<T> c) {
  // In strips, of which little lies above the diagonal.
  constexpr Index kStrip = 48;
  Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic> strip(c.rows, kStrip);
  for (Index first = 0; first < c.rows; first += kStrip) {
    const Index height = c.rows - first, width = std::min(kStrip, height);
    multiply<T>(alpha, a.middle_rows(first, height), a.middle_rows(first, width).transposed(), 0,
                strip.topLeftCorner(height, width));
    for (Index j = 0; j < width; ++j) {
      auto column = stored(c).col(first + j).tail(height - j);
      if (beta == 0) column.setZero();
      column = beta * column + strip.col(j).segment(j, height - j);
    }
  }
}

template void multiply(double, In, In, double, Out);
template void multiply(float, Strided<const float>, Strided<const float>, float, Strided<float>);
template void multiply_self(double, In, double, Out);
template void multiply_self(float, Strided<const float>, float, Strided<float>);

void multiply_triangular(Strided<const float> t, Strided<float> b) {
  const Eigen::MatrixXf result = stored(t).triangularView<Eigen::Lower>() * stored(b);
  stored(b) = result;
}

void solve_triangular(In t, Out b) {
  const auto lower = stored(t);
  with_matrix(b, [&](auto right) {
    if (t.row_major) {
      lower.transpose().triangularView<Eigen::Upper>().solveInPlace(right);
    } else {
      lower.triangularView<Eigen::Lower>().solveInPlace(right);
    }
  });
}

bool cholesky(Out a) {
  auto matrix = stored(a);
  for (Index j = 0; j < a.rows; ++j) {
    auto column = matrix.col(j).tail(a.rows - j);
    column.noalias() -= matrix.bottomLeftCorner(a.rows - j, j) * matrix.row(j).head(j).transpose();
    if (!(column[0] > 0)) return false;
    column /= std::sqrt(column[0]);
  }
  return true;
}

void householder(Out a, double* tau) {
  auto matrix = stored(a);
  Vector work(a.cols);
  for (Index j = 0; j < std::min(a.rows, a.cols); ++j) {
    double diagonal = 0;
    matrix.col(j).tail(a.rows - j).makeHouseholderInPlace(tau[j], diagonal);
    matrix(j, j) = diagonal;
    matrix.bottomRightCorner(a.rows - j, a.cols - j - 1)
        .applyHouseholderOnTheLeft(matrix.col(j).tail(a.rows - j - 1), tau[j], work.data());
  }
}

Tridiagonal tridiagonalize(Matrix& a, Vector& tau, Workers&) {
  const Eigen::Tridiagonalization<Matrix> reduction(a);
  a = reduction.packedMatrix();
  tau = reduction.householderCoefficients();
  return {a.diagonal(), a.bottomLeftCorner(a.rows() - 1, a.rows() - 1).diagonal()};
}

Vector tridiagonal_values(const Tridiagonal& t) {
  Vector values;
  diagonalize(t, Eigen::EigenvaluesOnly, values);
  return values;
}

void tridiagonal_eigen(const Tridiagonal& t, Index count, Vector& values, Matrix& vectors) {
  vectors = diagonalize(t, Eigen::ComputeEigenvectors, values).eigenvectors().rightCols(count);
  values = values.tail(count).eval();
}

}  // namespace orkcca::detail::backend
