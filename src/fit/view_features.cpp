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

ViewKernel resolve_kernel(const Data& data, const Columns& columns, const ViewSettings& view,
                          std::uint64_t seed, Workers& workers) {
  WeightedRows sample;
  if (needs_median(*view.kernel) && data.rows() <= kMedianRows) {
    sample = {read_all(data, workers), Vector::Ones(data.rows())};
  } else if (needs_median(*view.kernel)) {
    sample = RowSample::of(data, columns, count_sketch(data, workers), kMedianRows, seed, workers)
                 .representative(data.rows());
  }
  return ViewKernel::resolve(*view.kernel, columns, view.standardizes(columns.deviation()),
                             std::move(sample), view.label, workers);
}

LinearMap linear_map(const Scatter& scatter, const ViewSettings& view, Workers& workers) {
  const LinearFeatures features(scatter, 0, view.standardizes(scatter.deviation(0)), 0, workers);
  require(features.rank() > 0, view.label, " has rank 0: the view is constant");
  return {scatter.mean(0), features.weights(features.graded_directions(workers), workers)};
}

}  // namespace orkcca::detail
