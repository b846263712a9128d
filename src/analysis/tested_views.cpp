#include "analysis/tested_views.hpp"

#include "analysis/resampling.hpp"
#include "base/memory.hpp"
#include "fit/view_features.hpp"

namespace orkcca::detail {
namespace {

/// What a kernel is of. The lengths of rows are taken in standard units if `scale`.
Matrix kernel_rows(const AdjustedView& view, const Adjustment& adjustment, bool scale, Loss loss,
                   Workers& workers) {
  RowMatrix centered = read_all(view.rows, workers);
  const Columns& columns = view.columns.residual;
  columns.center_and_scale(centered, (columns.deviation().array() > 0).cast<double>());
  Matrix plain = centered;
  Vector unit = column_norms(plain);
  if (!scale) unit.setConstant(length(unit));
  return robust_residuals(std::move(plain), adjustment.confounds(), inverse_or_zero(unit), loss,
                          workers);
}

}  // namespace

TestedViews::TestedViews(const Dataset& given, const Settings& chosen, Regression regression,
                         Loss loss, Workers& workers)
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
    return Data(kernel_rows(adjusted, regression.adjustment, *own.scale, loss, workers))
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
  // Confounds add the errors, the fixed part, and their copies in each order.
  const Index copies = (degrees_of_freedom + 1 < data.rows() ? 3 : 1) * (1 + workers.threads());
  require_memory(real(data.rows()) * real(starts_of(ranks).back()) * real(copies),
                 "a permutation test on these features", "set or lower max_rank", workers);
  const auto of = [&](Index view) {
    return Projector(std::move(maps[view])).apply(readied[view], workers);
  };
  return {collect(data.size(), of), settings.count_within(ranks)};
}

}  // namespace orkcca::detail
