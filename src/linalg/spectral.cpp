#include "linalg/spectral.hpp"

#include "base/random.hpp"
#include "linalg/products.hpp"
#include "linalg/qr.hpp"
#include "linalg/tridiagonal.hpp"

namespace orkcca::detail {
namespace {

/// The singular values and orthonormal left vectors, from the eigenpairs of a a'. Squaring hides
/// the values under 1e-4 of the largest, so those are sought again in what the others leave.
Spectrum left_vectors(In a, Index count, Workers& workers) {
  const Index rows = a.row_major ? a.cols : a.rows, cols = a.row_major ? a.rows : a.cols;
  Matrix rest = Eigen::Map<const Matrix>(a.data, rows, cols);
  const Out left = a.row_major ? Out(rest.transpose()) : Out(rest);
  Spectrum all{{}, Matrix(a.rows, 0)};
  for (int round = 0; all.vectors.cols() < count; ++round) {
    const double size = std::max(rest.cwiseAbs().maxCoeff(), 1e-300);
    rest *= 1 / size;
    Matrix square = zeros(a.rows, a.rows, workers);
    add_self_product(1, left, square, workers);
    Spectrum found = symmetric_eigen(square, count - all.vectors.cols(), workers);
    if (round == 0) all.values = size * found.values.cwiseMax(0).cwiseSqrt();
    const auto wanted = found.values.head(found.vectors.cols()).array();
    const Index clear = round == 4 ? wanted.size() : (wanted >= 1e-8 * wanted[0]).count();
    if (count == a.rows) {
      // The other vectors span what is left, so that is a small problem.
      all.vectors = std::move(found.vectors);
      if (clear == count) break;
      auto others = all.vectors.rightCols(count - clear);
      const Matrix within = product(others.transpose(), left, workers);
      others = product(others, left_vectors(within, within.rows(), workers).vectors, workers);
      break;
    }
    append_columns(all.vectors, found.vectors.leftCols(std::max<Index>(clear, 1)));
    if (round > 0) all.vectors = Qr(all.vectors, workers).thin_q(workers);
    if (all.vectors.cols() == count) break;
    project_off(all.vectors, left, workers);
  }
  return all;
}

}  // namespace

Spectrum symmetric_eigen(const Matrix& a, Index count, Workers& workers) {
  const Index n = a.rows();
  double largest = 1e-300;
  for (Index j = 0; j < n; ++j) {
    largest = std::max(largest, a.col(j).tail(n - j).cwiseAbs().maxCoeff());
  }
  const double scale = std::ldexp(1.0, std::ilogb(largest));
  const Reduction reduction(a, 1 / scale, workers);
  Spectrum found = tridiagonal_eigen(reduction.tridiagonal(), count, workers);
  if (count > 0) reduction.restore(found.vectors, workers);
  found.values *= scale;
  return found;
}

Spectrum largest_eigenpair(Index size, const std::function<Vector(const Vector&)>& apply,
                           double tolerance, Index most_steps, Workers& workers) {
  const Index steps = std::min(size, most_steps);
  Matrix basis(size, std::min<Index>(steps, 32));
  Vector diagonal(steps), subdiagonal(steps), next = Random(0).matrix(size, 1).normalized();
  double magnitude = 0;
  for (Index step = 0, next_check = 7;; ++step) {
    workers.poll();
    if (step == basis.cols()) basis.conservativeResize(size, std::min(steps, 2 * step));
    basis.col(step) = next;
    next = apply(next);
    diagonal[step] = next.dot(basis.col(step));
    magnitude = std::max(magnitude, next.norm());
    next -= diagonal[step] * basis.col(step);
    if (step > 0) next -= subdiagonal[step - 1] * basis.col(step - 1);
    project_off(basis.leftCols(step + 1), next, workers);
    subdiagonal[step] = next.norm();
    const bool last = step + 1 == steps || subdiagonal[step] <= tolerance * magnitude;
    if (last || step == next_check) {
      next_check += 4 + step / 8;
      const Spectrum top = top_eigenpair({diagonal.head(step + 1), subdiagonal.head(step)});
      if (last || std::abs(subdiagonal[step] * top.vectors(step, 0)) <= tolerance * magnitude) {
        return {top.values, product(basis.leftCols(step + 1), top.vectors, workers)};
      }
    }
    next /= subdiagonal[step];
  }
}

// Without reorthogonalisation Lanczos's method repeats values, but finds the largest as soon.
Vector largest_eigenvalues(Matrix start, const std::function<Matrix(const Matrix&)>& apply,
                           double tolerance, Workers& workers) {
  using Lanes = Eigen::Array<double, kPanel, 1>;
  using Vectors = Eigen::Array<double, kPanel, Eigen::Dynamic>;
  const Index count = start.rows(), size = start.cols(), most = 3 * size + 20;
  Vectors now = Vectors::Zero(kPanel, size), before = now, diagonal(kPanel, most),
          subdiagonal(kPanel, most);
  now.topRows(count) = start.rowwise().normalized();
  Lanes beta = Lanes::Zero(), magnitude = beta;
  Vector values = Vector::Constant(count, NAN);
  for (Index step = 0, next_check = 7; values.hasNaN(); ++step) {
    workers.poll();
    const Matrix image = apply(now.matrix());
    Lanes alpha = Lanes::Zero(), squares = alpha;
    for (Index i = 0; i < size; ++i) {
      before.col(i) = Eigen::Map<const Lanes>(&image(0, i)) - beta * before.col(i);
      alpha += before.col(i) * now.col(i);
    }
    for (Index i = 0; i < size; ++i) squares += (before.col(i) -= alpha * now.col(i)).square();
    diagonal.col(step) = alpha;
    subdiagonal.col(step) = beta = squares.sqrt();
    magnitude = magnitude.max(alpha + beta);
    // They converge at about the same time, so one that has not speaks for the rest.
    bool checks = step == next_check;
    if (checks) next_check += 4 + step / 16;
    for (Index j = 0; j < count; ++j) {
      const bool last = step + 1 == most || !(beta[j] > tolerance * magnitude[j]);
      if (!std::isnan(values[j]) || !(last || checks)) continue;
      const Spectrum top =
          top_eigenpair({diagonal.row(j).head(step + 1), subdiagonal.row(j).head(step)});
      if (last || beta[j] * top.vectors(step, 0) <= tolerance * magnitude[j]) {
        values[j] = std::fmax(top.values[0], 0);
      } else {
        checks = false;
      }
    }
    now.swap(before);
    now.colwise() *= (beta > tolerance * magnitude).select(beta.inverse(), 0).eval();
  }
  return values;
}

Vector squared_singular_values(const Matrix& a, Workers& workers) {
  const Matrix square = self_product(a.rows() < a.cols() ? In(a) : In(a.transpose()), workers);
  return symmetric_eigen(square, 0, workers).values.cwiseMax(0);
}

SingularTriplets largest_singular(const Matrix& a, Index count, Workers& workers) {
  const bool flipped = a.rows() > a.cols();
  const In wide = flipped ? In(a.transpose()) : In(a);
  Spectrum left = left_vectors(wide, count, workers);
  const Qr right(product(wide.transposed(), left.vectors, workers), workers);
  Vector& values = left.values;
  values.head(count) = right.r().diagonal();
  // Ties may have come out a rounding error apart, the wrong way.
  for (Index j = 1; j < values.size(); ++j) values[j] = std::min(values[j], values[j - 1]);
  SingularTriplets found{std::move(values), {}};
  found.vectors[flipped] = std::move(left.vectors);
  found.vectors[!flipped] = right.thin_q(workers);
  return found;
}

}  // namespace orkcca::detail
