#include "fit/view_features.hpp"

#include "features/linear_features.hpp"
#include "solver/tolerances.hpp"

namespace orkcca::detail {

void require_variation(const Columns& columns, const std::string& label) {
  require(columns.deviation().maxCoeff() > 0, label, " has rank 0: the view is constant");
}

void require_resolved(const PivotedCholesky& factor, const ViewKernel& kernel,
                      const Columns& columns, double cutoff, const std::string& label) {
  require(factor.rank() > 0 && factor.noise() > 1e-75, "the kernel of ", label,
          " is constant to double precision, so its rank is 0; raise gamma or rescale the view");
  // Nothing is hidden at full rank, nor where the rank ends cleanly, as with repeated rows.
  const Index n = factor.rows();
  if (factor.remainder() > 0 || factor.rank() == n - 1) return;
  bool clean_rank = factor.ends_cleanly();
  if (const auto degree = formula_of(kernel.spec).degree) {
    // In a polynomial, columns of large size or offset drown the variation of others without a
    // trace.
    const Vector spread = columns.deviation().cwiseProduct(kernel.factor);
    const double size =
        (columns.mean() - kernel.shift).cwiseProduct(kernel.factor).norm() + spread.norm();
    const double least = (spread.array() > 0).select(spread, HUGE_VAL).minCoeff();
    clean_rank = clean_rank && std::pow(least / size, 2 * real(degree(kernel.spec))) > 1e-12;
  }
  require(clean_rank || factor.noise() / std::sqrt(real(n)) < tolerance::kHiddenSpectrum * cutoff,
          "the kernel of ", label,
          " cannot be resolved in double precision at this regularization; raise regularization, ",
          "or pass scale=True if the columns have large offsets or very different sizes");
}

ViewKernel resolve_kernel(const WeightedRows& given, const ViewColumns& columns,
                          const ViewSettings& view, bool confounded, Workers& workers) {
  const bool scale = view.standardizes(columns.given.deviation());
  ViewKernel kernel =
      ViewKernel::resolve(*view.kernel, columns.given, scale, given, view.label, workers);
  if (!confounded) return kernel;
  kernel = ViewKernel::resolve(kernel.spec, columns.residual, scale, {}, view.label, workers);
  // The rows that come to it have kept their mean, and residuals have none.
  if (!formula_of(kernel.spec).is_radial()) kernel.shift = columns.residual.mean();
  return kernel;
}

ViewKernel resolve_kernel(const Data& given, const ViewColumns& columns, const ViewSettings& view,
                          const Regression& regression, std::uint64_t seed, Workers& workers) {
  const Vector& weights = regression.adjustment.weights();
  WeightedRows sample{given, or_ones(weights, given.rows())};
  if (needs_median(*view.kernel) && given.rows() > kMedianRows) {
    const Matrix sketch = count_sketch(given, weights, workers);
    sample = RowSample::of({given, weights, columns.given, sketch}, kMedianRows, seed, workers)
                 .representative(columns.given.size.total());
  }
  return resolve_kernel(sample, columns, view, regression.confounding.is_used(), workers);
}

LinearMap linear_map(const Data& residuals, const Regression& regression, const ViewSettings& view,
                     Workers& workers) {
  const Scatter scatter = Scatter::of(regression.weighted({residuals}), workers);
  const LinearFeatures features(scatter, 0, view.standardizes(scatter.deviation(0)), 0, workers);
  require(features.rank() > 0, view.label, " has rank 0: the view is constant");
  return {scatter.mean(0), features.weights(features.graded_directions(workers), workers)};
}

}  // namespace orkcca::detail
