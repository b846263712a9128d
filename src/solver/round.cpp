#include "solver/round.hpp"

#include "solver/tolerances.hpp"

namespace orkcca::detail {
namespace {

/// The errors of the wanted components from `first` on, in units of the tolerance, from the square
/// roots of their residuals' energies. An error e along a component of root r' leaves
/// e (r - r') / sqrt(1 - r') of that.
Vector errors_of(const Eigenproblem& problem, const SearchSpace& space, const Vector& residuals,
                 Index first) {
  const Vector& roots = space.roots();
  const Index last = roots.size() - 1, wanted = problem.count;
  const auto error_along = [&](Index j, Index rival) {
    const double root = rival <= last ? roots[rival] : 0;
    const double gap = std::max({roots[j] - root, tolerance::kLeastGap * roots[0], 1e-300});
    return residuals[j - first] * std::sqrt(std::max(1 - root, gap)) / gap;
  };
  const Vector allowed =
      space.shortest_parts().cwiseMax(tolerance::kLeastViewShare) *
      (problem.least_penalties ? tolerance::kScoredDirection : tolerance::kDirection);
  Vector errors(wanted - first);
  for (Index j = first; j < wanted; ++j) {
    double error = error_along(j, std::max(last, wanted));
    // Along the spare components, only as far as they are themselves in error.
    for (Index spare = wanted; spare < last; ++spare) {
      error = std::max(error, error_along(j, spare) * std::min(error_along(spare, last), 1.0));
    }
    if (problem.orthogonal) error = tolerance::kOrthogonalMargin * error_along(j, j + 1);
    errors[j - first] = error / allowed[j];
  }
  return errors;
}

}  // namespace

double improve(const Eigenproblem& problem, const Preconditioner& precondition, SearchSpace& space,
               Vector& settled, Workers& workers) {
  const Vector& roots = space.roots();
  // A better component may have turned up and moved them.
  if (((roots.head(settled.size()) - settled).array().abs() > 1e-9 * roots[0]).any()) {
    settled.resize(0);
  }
  const Index views = problem.links.views(), first = settled.size(), count = roots.size() - first;
  ByView<Matrix> residuals =
      collect(views, [&](Index view) { return space.residuals(view, first); });
  ByView<Matrix> steps = precondition(residuals);
  ByView<Directions> more(views);
  Vector energy = Vector::Zero(count);
  for (Index view = 0; view < views; ++view) {
    const FeatureOperator& features = problem.features(view);
    features.drop_null_space(steps[view]);
    more[view].coefficients = std::move(steps[view]);
    if (features.is_dual()) more[view].variates = features.apply(more[view].coefficients, workers);
    energy += column_dots(residuals[view], features.metric(more[view]));
  }
  residuals.clear();
  const Vector errors = errors_of(problem, space, energy.cwiseAbs().cwiseSqrt(), first);
  if (!errors.allFinite()) return NAN;
  if (errors.maxCoeff() <= 1) return errors.maxCoeff();

  Index done = 0;
  // Under orthogonality, each pair's error is passed on to those after it.
  while (!problem.orthogonal && done + kPanel < errors.size() &&
         errors.segment(done, kPanel).maxCoeff() <= 1) {
    done += kPanel;
  }
  settled = roots.head(first + done);
  for (Index view = 0; view < views; ++view) {
    const FeatureOperator& features = problem.features(view);
    auto& [coefficients, variates] = more[view];
    coefficients = coefficients.rightCols(count - done).eval();
    variates = features.is_dual() ? variates.rightCols(count - done).eval()
                                  : features.apply(coefficients, workers);
  }
  return space.extend(std::move(more)) ? errors.maxCoeff() : NAN;
}

}  // namespace orkcca::detail
