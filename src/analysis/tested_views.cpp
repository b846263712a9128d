#include "analysis/tested_views.hpp"

#include "analysis/resampling.hpp"
#include "base/memory.hpp"
#include "fit/view_features.hpp"
#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// Each round about halves what an outlier still moves.
constexpr int kRounds = 15;
/// Keeps the weighted regression regular where a confound's rows are all outliers.
constexpr double kLeastWeight = 1e-6;

/// Residuals by Huber's regression on whole rows, whose lengths are taken in standard units if
/// `scale`.
///
/// Least squares spreads each rare or outlying value over all rows, as a multiple of the confounds
/// that a kernel finds in both views. These residuals stay exchangeable.
Matrix robust_residuals(const AdjustedView& view, const Adjustment& adjustment, bool scale,
                        Workers& workers) {
  RowMatrix centered = read_all(view.rows, workers);
  const Columns& columns = view.columns.residual;
  columns.center_and_scale(centered, (columns.deviation().array() > 0).cast<double>());
  const Matrix plain = centered;
  const Index n = plain.rows();
  Matrix design = adjustment.confounds(), rest = plain;
  append_columns(design, Vector::Constant(n, 1 / std::sqrt(real(n))));
  Vector unit = column_norms(plain);
  if (!scale) unit.setConstant(length(unit));
  unit = inverse_or_zero(unit);
  for (int round = 0; round < kRounds; ++round) {
    const Vector lengths = (rest * unit.asDiagonal()).rowwise().norm();
    Vector sorted = lengths;
    std::nth_element(sorted.begin(), sorted.begin() + n / 2, sorted.end());
    if (sorted[n / 2] == 0) break;
    const Matrix weighted =
        (sorted[n / 2] / lengths.array()).min(1.0).max(kLeastWeight).matrix().asDiagonal() * design;
    Matrix slopes = product(weighted.transpose(), rest, workers);
    solve_cholesky(semidefinite_cholesky(product(weighted.transpose(), design, workers), workers),
                   slopes, workers);
    add_product(-1, design, slopes, rest, workers);
  }
  return rest;
}

}  // namespace

TestedViews::TestedViews(const Dataset& given, const Settings& chosen, Regression regression,
                         Workers& workers)
    : data(given),
      settings(chosen),
      degrees_of_freedom(regression.adjustment.degrees_of_freedom()) {
  const Indices kept = given.counted_rows();
  if (count_of(kept) < given.rows()) data = select(given, settings, kept, kept);
  const auto freed = [&](Index view) {
    if (!data.confounds()) return data[view];
    ViewSettings& own = settings.views[view];
    const AdjustedView adjusted = regression.adjust(view, data[view], workers);
    if (settings.linear || !own.kernel) return adjusted.rows;
    own.scale = own.standardizes(adjusted.columns.given.deviation());
    own.kernel = resolve_kernel(data[view], adjusted.columns, own, regression,
                                settings.random_state, workers)
                     .spec;
    const Vector& epsilons = adjusted.columns.residual.epsilons;
    return Data(robust_residuals(adjusted, regression.adjustment, *own.scale, workers))
        .rounded_to({epsilons.begin(), epsilons.end()});
  };
  data = Dataset(collect(data.size(), freed), data.names());
}

TestedViews::Explicit TestedViews::features(Form form, Workers& workers) const {
  auto made = make_features(data, settings, Need::explicit_features, workers);
  ByView<Matrix> directions = whitening(*made, workers);
  for (Matrix& own : directions) {
    if (form == Form::plain) own.setIdentity();
  }
  const Indices ranks = made->ranks();
  ByView<Projection> maps = collect(
      data.size(), [&](Index view) { return made->projection(view, directions[view], workers); });
  const auto readied =
      collect(data.size(), [&](Index view) { return made->readied(view, data[view], workers); });
  made.reset();
  settings.require_unforced(ranks, degrees_of_freedom + 1, "the rows less the confounds");
  require_memory(real(data.rows()) * real(starts_of(ranks).back()) * (1 + workers.threads()),
                 "a permutation test on these features", "set or lower max_rank", workers);
  const auto of = [&](Index view) {
    return Projector(std::move(maps[view])).apply(readied[view], workers);
  };
  return {collect(data.size(), of), settings.count_within(ranks)};
}

}  // namespace orkcca::detail
