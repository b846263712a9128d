#include "solver/direct.hpp"

#include "base/memory.hpp"
#include "linalg/lanczos.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"
#include "linalg/triangular.hpp"
#include "solver/costs.hpp"
#include "solver/tolerances.hpp"

namespace orkcca::detail {
namespace {

/// The inverses are worked out from terms as large as F F* over the penalty.
double rounding_of_inverse(const Eigenproblem& problem, const ByView<double>& penalties) {
  double largest = 1;
  for (Index view = 0; view < problem.links.views(); ++view) {
    largest += problem.operators[view]->size() / penalties[view];
  }
  return kEpsilon * largest;
}

/// From variates and their duals d, for which the directions are F* d / s. The roots are Rayleigh
/// quotients.
std::optional<Components> components_of(const Eigenproblem& problem,
                                        const ByView<double>& penalties, const Matrix& duals,
                                        const Matrix& variates, Workers& workers) {
  const Index views = problem.links.views(), n = duals.rows() / views, count = problem.count;
  Components found{{}, ByView<Directions>(views), ByView<Vector>(views), "direct"};
  Matrix shares(count, views);  // a' B a
  workers.views(views, true, [&](Index view) {
    const FeatureOperator& features = *problem.operators[view];
    Directions& own = found.directions[view] = {
        features.adjoint(duals.middleRows(view * n, n) / penalties[view], workers),
        variates.middleRows(view * n, n)};
    const Vector squares = column_dots(own.coefficients, features.metric(own));
    shares.col(view) = column_dots(own.variates, own.variates) + penalties[view] * squares;
    const Vector unit = inverse_or_zero(found.sizes[view] = squares.cwiseMax(0).cwiseSqrt());
    own.coefficients *= unit.asDiagonal();
    own.variates *= unit.asDiagonal();
  });
  const Eigen::ArrayXd mean = shares.rowwise().mean();
  if (!(shares.rowwise().minCoeff().array() > std::pow(tolerance::kLeastViewShare, 2) * mean).all())
    return {};
  for (Vector& sizes : found.sizes) sizes.array() /= mean.sqrt();
  found.roots = column_dots(variates, problem.links.times(variates)).array() / (real(views) * mean);
  // Ties may have come out a rounding error apart, the wrong way.
  for (Index j = 1; j < count; ++j) found.roots[j] = std::min(found.roots[j], found.roots[j - 1]);
  return found;
}

}  // namespace

bool suits_direct_solvers(const Eigenproblem& problem, const ByView<double>& penalties) {
  return problem.links.is_complete() && !problem.orthogonal &&
         rounding_of_inverse(problem, penalties) < tolerance::kInverseRounding;
}

std::optional<Components> inverse_iteration(const Eigenproblem& problem,
                                            const ByView<double>& penalties, Pencil pencil,
                                            Workers& workers) {
  const Index n = problem.operators[0]->rows(), count = problem.count;
  const bool pair = pencil.adds_image;
  const double rounding = rounding_of_inverse(problem, penalties);
  pencil.noise = rounding / tolerance::kDirection;
  const SketchedOperator* gram = *std::find_if(problem.operators.begin(), problem.operators.end(),
                                               [](auto* f) { return !f->is_explicit(); });
  pencil.drop_null_space = [n, gram](Matrix& w) {
    for (Index first = 0; first < w.rows(); first += n) gram->project(w.middleRows(first, n));
  };
  Index done = 0;
  pencil.t = [&, t = pencil.t](const Matrix& w) {
    workers.report("direct route", real(done += w.cols()) / real(2 * lanczos_vectors(count)));
    return t(w);
  };
  const auto root_of = [pair](double theta) {
    const double share = std::abs(theta / (1 + theta));
    return pair ? std::sqrt(share) : share;
  };
  const double error =
      (problem.least_penalties ? tolerance::kScoredDirection : tolerance::kDirection) *
      (pair ? 1 : tolerance::kLeastViewShare);
  const auto allowed = [&](const Vector& theta, Index j) {
    const double r = root_of(theta[j]), slope = std::pow(1 + theta[j], 2) * (pair ? 2 * r : 1);
    // The space holds the next few vectors nearly as well, and a residual is orthogonal to it.
    const double gap = std::max(theta[j] - theta[count + kPanel],
                                tolerance::kLeastGap * root_of(theta[0]) * slope);
    // A pair's other view is found by dividing by r.
    return error * std::min(gap, r * std::abs(theta[j]));
  };
  const Index most = std::min(3 * lanczos_vectors(count) + n / 4, pencil.size - 1);
  if (!fits_in_memory(2 * real(pencil.size) * real(most), workers)) return {};
  Lanczos lanczos(pencil, lanczos_width(n, count), most, workers);
  if (!lanczos.converge(count, lanczos_vectors(count) * 2 / 3, allowed)) return {};
  const Vector values = lanczos.values().head(count);
  if (rounding > tolerance::kInverseRounding * values[count - 1]) return {};

  const Matrix z = lanczos.images(lanczos.ritz());
  if (!pair) {
    // Row i of (B - A) a = F* w is s a = F* (w - z + C z).
    return components_of(problem, penalties,
                         lanczos.vectors(lanczos.ritz()) - z + problem.links.times(z), z, workers);
  }
  // After one more step, the variates of x are next w + next z = Gx (z - next w).
  const Index y = cheaper_view(problem);
  const Matrix stepped = lanczos.stepped();
  Matrix duals(2 * n, count), variates(2 * n, count);
  auto next_w = duals.middleRows(y * n, n), next_z = variates.middleRows(y * n, n);
  next_w = lanczos.vectors(stepped);
  next_z = lanczos.images(stepped);
  duals.middleRows((1 - y) * n, n) = z - next_w;
  variates.middleRows((1 - y) * n, n) = next_w + next_z;
  const Vector over_roots = values.unaryExpr(root_of).cwiseInverse();
  next_w *= over_roots.asDiagonal();
  next_z *= over_roots.asDiagonal();
  return components_of(problem, penalties, duals, variates, workers);
}

// With G = F F* / s and W = inverse(I + G), a smoother is S = I - W, and Sy Sx v = mu v. With
// Sy = R R' that is the symmetric problem of R' Sx R, in v = R z.
std::optional<Components> by_smoothers(const Eigenproblem& problem, const ByView<double>& penalties,
                                       Workers& workers) {
  const Index n = problem.operators[0]->rows(), count = problem.count;
  if (!fits_in_memory(7 * real(n) * real(n), workers)) return {};
  ByView<Matrix> lower(2);
  std::atomic<bool> factored{true};
  workers.views(2, n < 1500, [&](Index view) {
    lower[view] = lower_identity(n, 1, workers);
    problem.operators[view]->add_square(penalties[view], lower[view], workers);
    if (!cholesky(lower[view], workers)) factored = false;
  });
  if (!factored) return {};
  workers.report("direct route");
  // Sy is singular, so it is raised by its rounding.
  const double rounding = rounding_of_inverse(problem, penalties) + kEpsilon * real(n);
  Matrix root = zeros(n, n, workers);
  root.diagonal().setConstant(1 + rounding);
  add_self_product(-1, inverse_of_lower(lower[1], workers).transpose(), root, workers);
  if (!cholesky(root, workers)) return {};
  Matrix both = lower_identity(n, 0, workers);
  add_self_product(1, root.transpose(), both, workers);
  {
    Matrix through_x = copy_of(root, workers);
    solve_lower(lower[0], through_x, workers);
    add_self_product(-1, through_x.transpose(), both, workers);
  }
  const Spectrum top = symmetric_eigen(both, count, workers);
  if (rounding > tolerance::kDirection * top.values[count - 1]) return {};

  // r u = Sx v = Gx Wx v, and likewise for v from u.
  const Vector over_roots = top.values.head(count).cwiseSqrt().cwiseInverse();
  Matrix duals(2 * n, count), variates(2 * n, count), other = product(root, top.vectors, workers);
  for (const Index view : {0, 1}) {
    auto dual = duals.middleRows(view * n, n);
    dual = other = other * over_roots.asDiagonal();
    solve_cholesky(lower[view], dual, workers);
    variates.middleRows(view * n, n) = other -= dual;
  }
  return components_of(problem, penalties, duals, variates, workers);
}

}  // namespace orkcca::detail
