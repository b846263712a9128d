#include "solver/selection_start.hpp"

#include "linalg/panels.hpp"
#include "linalg/semidefinite.hpp"
#include "linalg/spectral.hpp"
#include "solver/tolerances.hpp"

namespace orkcca::detail {
namespace {

/// Unrelated views of any size take about a hundred.
constexpr Index kMostLanczosSteps = 400;
/// A Gram matrix takes the time of a Lanczos step on the columns for every 120 rows, and a clear
/// link takes some twenty steps.
constexpr Index kMostGramRows = 2400;
/// A Gram matrix of more multiplications is worth rounding the columns to single precision for.
constexpr double kWorthRounding = 3e7;

/// The lower triangle of F F', over the square of the longest column.
struct RoughGram {
  Matrix lower;
  double epsilon = kEpsilon;
};

/// A start needs few digits. Single precision gives it seven, unless a few columns drown the rest.
RoughGram rough_gram(const SelectableColumns& view, Workers& workers) {
  const Index n = view.rows();
  const double longest = view.lengths.maxCoeff();
  const bool single =
      real(n * n) * real(view.cols()) > kWorthRounding && longest < 10 * view.lengths.mean();
  const auto add = [&](Index first, Index count, Matrix& sum) {
    workers.report("Gram matrix", real(first) / real(view.cols()));
    const auto columns = view.held.middleCols(first, count);
    if (!single) return add_self_product(1 / (longest * longest), columns, sum, workers);
    const Eigen::MatrixXf rounded = (columns * (1 / longest)).cast<float>();
    add_self_product(rounded, sum, workers);
  };
  return {sum_over(view.cols(), kRunDepth, n, n, workers, add, 1 << 20),
          single ? kSingleEpsilon : kEpsilon};
}

}  // namespace

SelectionStart::SelectionStart(const Eigenproblem& problem, Workers& workers)
    : problem_(problem), thin_(problem.links.views()) {
  const Index n = problem.selectable[0]->rows();
  auto grams = collect(count_of(thin_), [&](Index view) {
    const SelectableColumns& own = *problem.selectable[view];
    return own.held.cols() > 2 * n && n <= kMostGramRows ? rough_gram(own, workers) : RoughGram();
  });
  workers.views(count_of(thin_), 100 < n && n < 1000, [&](Index view) {
    auto& [lower, epsilon] = grams[view];
    if (lower.size() == 0) return;
    const double least = least_pivot(epsilon, n) * lower.diagonal().maxCoeff();
    SelectableColumns& thin = thin_[view].emplace();
    thin.held = problem.selectable[view]->lengths.maxCoeff() *
                SemidefiniteFactor(std::move(lower), least, n, workers).factor;
    thin.lengths = column_norms(thin.held);
  });
}

ByView<Vector> SelectionStart::variates(const ByView<Matrix>& earlier, Workers& workers) const {
  const Index views = count_of(thin_);
  const Indices starts =
      starts_of(collect(views, [&](Index view) { return features(view).cols(); }));
  const auto part = [&](auto& z, Index view) {
    return z.segment(starts[view], starts[view + 1] - starts[view]);
  };
  const auto variates_of = [&](const Vector& z) {
    return collect(views, [&](Index view) {
      return deflated(earlier[view], features(view).apply(part(z, view), workers));
    });
  };
  const auto apply = [&](const Vector& z) {
    const ByView<Vector> variates = variates_of(z);
    Vector image(z.size());
    for (Index view = 0; view < views; ++view) {
      const Vector target = problem_.links.sum(view, [&](Index other) { return variates[other]; });
      part(image, view) = features(view).adjoint(deflated(earlier[view], target), workers);
    }
    return image;
  };
  Vector z =
      largest_eigenpair(starts.back(), apply, tolerance::kSparseScore, kMostLanczosSteps, workers)
          .vectors;
  for (Index view = 0; view < views; ++view) part(z, view).normalize();
  return variates_of(z);
}

}  // namespace orkcca::detail
