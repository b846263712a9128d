#include "solver/whitened.hpp"

#include "base/random.hpp"
#include "linalg/lanczos.hpp"
#include "linalg/products.hpp"
#include "linalg/qr.hpp"
#include "linalg/spectral.hpp"
#include "linalg/triangular.hpp"
#include "solver/costs.hpp"
#include "solver/tolerances.hpp"

namespace orkcca::detail {
namespace {

/// The unit vector along `v` that is orthogonal to the orthonormal `earlier`; any such vector if
/// nothing of `v` is left.
Vector orthonormal_to(const Matrix& earlier, Vector v) {
  for (Random random(earlier.cols());;) {
    for (int pass = 0; pass < 3 && length(v) > 0; ++pass) {
      v /= length(v);
      for (Index j = 0; j < earlier.cols(); ++j) v -= v.dot(earlier.col(j)) * earlier.col(j);
      if (v.norm() > 0.5) return v.normalized();
    }
    v = random.matrix(v.size(), 1);
  }
}

/// The leading eigenpairs of a matrix that has no eigenvalue over 1, by Lanczos's method on the
/// inverse of I - matrix, which spreads out those that crowd under 1.
std::optional<Spectrum> shifted_lanczos(Matrix matrix, Index count, double tolerance,
                                        Workers& workers) {
  // An eigenvalue of 1 then becomes 1e4, beside which the others keep twelve digits.
  constexpr double kShift = 1 + 1e-4;
  // A strong penalty makes all eigenvalues small, and the shift must follow them.
  const double scale = std::min(1.0, std::sqrt(2.0) * length(column_norms(matrix)));
  matrix /= -scale;
  matrix.diagonal().array() += kShift;
  const auto inverse = Inverse::of(std::move(matrix), workers);
  if (!inverse) return {};
  const Pencil pencil{inverse->factor().rows(), *inverse,
                      symmetric_step([](const Matrix& z) { return z; }, workers)};
  // The shifted matrix has a norm of about 2 at most.
  const auto allowed = [&](const Vector& values, Index j) { return tolerance * values[j] / 2; };
  Lanczos lanczos(pencil, kPanel, largest_lanczos_basis(pencil.size), workers);
  if (!lanczos.converge(count, lanczos_vectors(count), allowed)) return {};
  return Spectrum{scale * (kShift - lanczos.values().head(count).array().inverse()),
                  lanczos.images(lanczos.ritz()).colwise().normalized()};
}

/// A star is a pair: its centre, and all other views side by side.
Spectrum spectrum_of_star(const Links& links, const std::vector<Matrix>& cross, Index count,
                          Workers& workers) {
  Matrix to_center;
  for (std::size_t i = 0; i < cross.size(); ++i) {
    append_columns(to_center, links.all()[i].weight * cross[i].transpose());
  }
  const SingularTriplets top = largest_singular(to_center, count, workers);
  return {top.values, stacked(top.vectors.y, top.vectors.x) / std::sqrt(2.0)};
}

}  // namespace

Indices sizes_of(const Links& links, const std::vector<Matrix>& cross) {
  Indices sizes(links.views());
  for (std::size_t i = 0; i < cross.size(); ++i) {
    sizes[links.all()[i].a] = cross[i].rows();
    sizes[links.all()[i].b] = cross[i].cols();
  }
  return sizes;
}

Index most_roots(const Indices& sizes) {
  return starts_of(sizes).back() - *std::max_element(sizes.begin(), sizes.end());
}

Matrix joined(const Links& links, const std::vector<Matrix>& cross) {
  const Indices starts = starts_of(sizes_of(links, cross));
  Matrix all = Matrix::Zero(starts.back(), starts.back());
  for (std::size_t i = 0; i < cross.size(); ++i) {
    const auto [a, b, weight] = links.all()[i];
    all.block(starts[b], starts[a], cross[i].cols(), cross[i].rows()) =
        weight * cross[i].transpose();
  }
  return all;
}

Eigenvectors leading_eigenvectors(const Links& links, const std::vector<Matrix>& cross, Index count,
                                  double tolerance, Workers& workers) {
  if (links.is_pair()) {
    SingularTriplets top = largest_singular(cross[0], count, workers);
    return {
        top.values.head(count), {std::move(top.vectors.x), std::move(top.vectors.y)}, top.values};
  }
  std::optional<Spectrum> top;
  const Indices starts = starts_of(sizes_of(links, cross));
  const Index others = starts[links.views() - 1];
  if (links.is_star() && count <= std::min(others, starts.back() - others)) {
    top = spectrum_of_star(links, cross, count, workers);
  } else if (lanczos_pays(starts.back(), count)) {
    top = shifted_lanczos(joined(links, cross), count, tolerance, workers);
  }
  if (!top) top = symmetric_eigen(joined(links, cross), count, workers);
  return {
      top->values.head(count), collect(links.views(), [&](Index view) -> Matrix {
        const auto part = top->vectors.middleRows(starts[view], starts[view + 1] - starts[view]);
        const Vector present = (column_norms(part).array() > tolerance::kAbsentView).cast<double>();
        return part * (std::sqrt(real(links.views())) * present).asDiagonal();
      })};
}

std::optional<Eigenvectors> few_leading_pairs(const Matrix& cross, Index count, Workers& workers) {
  const Index most = plain_lanczos_basis(std::min(cross.rows(), cross.cols()), count);
  if (most == 0) return {};
  const double size = std::max(cross.cwiseAbs().maxCoeff(), 1e-300);
  const auto to_y = [&](const Matrix& a) -> Matrix {
    return product(cross.transpose(), a, workers) / size;
  };
  const auto back = [&](const Matrix& a) -> Matrix {
    return product(cross, to_y(a), workers) / size;
  };
  const Pencil pencil{cross.rows(), [](const Matrix& w) { return w; },
                      symmetric_step(back, workers)};
  const auto allowed = [](const Vector& values, Index j) {
    return tolerance::kResidual * std::sqrt(values[0] * std::max(values[j], kEpsilon * values[0]));
  };
  Lanczos lanczos(pencil, kPanel, most, workers);
  if (!lanczos.converge(count, 2 * lanczos_vectors(count), allowed) ||
      !(lanczos.values()[count - 1] > std::pow(tolerance::kLeastGap, 2) * lanczos.values()[0])) {
    return {};
  }
  const Matrix a = lanczos.images(lanczos.ritz()).colwise().normalized();
  const Qr b(to_y(a), workers);
  return Eigenvectors{size * lanczos.values().head(count).cwiseSqrt(), {a, b.thin_q(workers)}};
}

Eigenvectors deflated_pairs(Matrix cross, Index count, const ByView<Metric>& metrics,
                            Workers& workers) {
  Eigenvectors pairs{Vector(count), {Matrix(cross.rows(), count), Matrix(cross.cols(), count)}};
  ByView<Matrix> barred{Matrix(cross.rows(), 0), Matrix(cross.cols(), 0)};
  for (Index j = 0; j < count; ++j) {
    const double size = std::max(cross.cwiseAbs().maxCoeff(), 1e-300);
    const auto to_y = [&](const Vector& a) -> Vector { return cross.transpose() * a / size; };
    const auto back = [&](const Vector& a) -> Vector { return cross * to_y(a) / size; };
    const Vector a = orthonormal_to(
        barred[0], largest_eigenpair(cross.rows(), back, 1e-14, cross.rows(), workers).vectors);
    const Vector b = orthonormal_to(barred[1], to_y(a));
    pairs.parts[0].col(j) = a;
    pairs.parts[1].col(j) = b;
    pairs.roots[j] = std::clamp(size * to_y(a).dot(b), 0.0, j > 0 ? pairs.roots[j - 1] : HUGE_VAL);
    if (j + 1 == count) break;
    for (const Index view : {0, 1}) {
      const Vector bar = orthonormal_to(barred[view], metrics[view](pairs.parts[view].col(j)));
      append_columns(barred[view], bar);
      project_off(bar, view == 0 ? Out(cross) : Out(cross.transpose()), workers);
    }
  }
  return pairs;
}

}  // namespace orkcca::detail
