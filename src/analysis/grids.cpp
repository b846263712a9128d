// Where a search should look.
#include "analysis/tuning.hpp"
#include "base/random.hpp"
#include "fit/view_features.hpp"
#include "orkcca/analysis.hpp"

namespace orkcca {

using namespace detail;

namespace {

/// The trace of K / n, or of K^2 / n, from a few hundred rows.
double feature_variance(const Data& rows, const Indices& counted, const Adjustment& adjustment,
                        const ViewSettings& view, const ViewKernel& kernel, Workers& workers) {
  Indices some = Random(0).permutation(rows.rows());
  some.resize(std::min<Index>(rows.rows(), 400));
  const auto columns = collect(view.is_precomputed() ? count_of(some) : 0,
                               [&](Index i) { return counted[some[i]]; });
  const TrainingKernel among(kernel, rows.take_rows(some), rows.label(), workers, columns);
  RowMatrix gram(among.size(), among.size());
  among.values().evaluate(among.prepared(), 0, gram, workers);
  Vector shares = take_rows(or_ones(adjustment.weights(), rows.rows()), some);
  shares /= shares.sum();
  const Vector means = gram * shares;
  Adjustment::center_gram(gram, means.data(), means.data(), means.dot(shares));
  return view.penalty == Penalty::rkhs
             ? gram.diagonal().dot(shares)
             : shares.dot(gram.cwiseAbs2() * shares) * adjustment.total_weight();
}

/// About a view's median variance, with one more value if all of those would drown a column.
std::vector<double> linear_grid(double median, double least) {
  auto grid = collect(7, [&](Index i) { return median * std::pow(10.0, real(i - 4)); });
  if (grid[0] >= least / 10) grid.insert(grid.begin(), least / 100);
  return grid;
}

/// Longer lists are read by nobody, and on weak links take thousands of sweeps.
constexpr double kLargestKeep = 640;

std::vector<PerView<double>> default_keeps(const Dataset& data) {
  const double x = real(data[0].cols()), y = real(data[1].cols());
  std::vector<PerView<double>> keeps;
  for (double keep = 1; keep <= kLargestKeep; keep = keep == 2 ? 5 : 2 * keep) {
    keeps.emplace_back(std::min(keep, x), std::min(keep, y));
    if (keep >= std::max(x, y)) break;
  }
  return keeps;
}

}  // namespace

PerView<bool> choose_scale(const Dataset& given, const Options& options, const Run& run) {
  const Settings settings = tunable_settings(options, given.names());
  const Dataset data = counted(given);
  Workers workers(run);
  Regression regression(data, workers);
  const auto of = [&](Index view) {
    const ViewSettings& own = settings.views[view];
    if (own.scale.has_value()) return *own.scale;
    const ViewColumns columns = regression.adjust(view, data[view], workers).columns;
    return own.standardizes((own.kernel ? columns.given : columns.residual).deviation());
  };
  return {of(0), of(1)};
}

NaturalScale natural_scale(const Dataset& given, const Options& options, const Run& run) {
  Workers workers(run);
  const Settings settings = tunable_settings(options, given.names());
  check(given, settings);
  const Dataset data = counted(given);
  Regression regression(data, workers);
  NaturalScale scale;
  for (const Index view : {0, 1}) {
    ViewSettings own = settings.views[view];
    own.scale = own.scale.value_or(false);
    const AdjustedView adjusted = regression.adjust(view, data[view], workers);
    const Columns& columns = adjusted.columns.residual;
    require_variation(columns, own.label);
    if (own.is_kernel) {
      own.kernel = std::get<OrkccaOptions>(options).kernel[view];
      const ViewKernel kernel = resolve_kernel(data[view], adjusted.columns, own, regression,
                                               settings.random_state, workers);
      scale.gamma[view] = kernel.spec.gamma;
      scale.variance[view] = feature_variance(adjusted.rows, given.counted_rows(),
                                              regression.adjustment, own, kernel, workers);
      continue;
    }
    Vector variances = columns.deviation().cwiseAbs2();
    if (*own.scale) variances.setOnes();
    std::sort(variances.begin(), variances.end(), std::greater<>());
    // One column in other units would carry a mean away.
    const Index varying = std::max<Index>((variances.array() > 0).count(), 1);
    scale.variance[view] = variances[varying / 2];
    scale.least_variance[view] = variances[varying - 1];
  }
  return scale;
}

SearchGrid default_grid(const Dataset& data, const Options& options, const Run& run) {
  if (tunable_settings(options, data.names()).selection) return {{}, {}, default_keeps(data)};
  const auto [variance, gamma, least] = natural_scale(data, options, run);
  SearchGrid grid;
  const auto* kernel = std::get_if<OrkccaOptions>(&options);
  if (!kernel) {
    for (const double for_x : linear_grid(variance.x, least.x)) {
      for (const double for_y : linear_grid(variance.y, least.y)) {
        grid.regularizations.emplace_back(for_x, for_y);
      }
    }
    return grid;
  }
  const int lowest = kernel->penalty == Penalty::rkhs ? -5 : -6;
  for (int power = lowest; power < lowest + 6; ++power) {
    const double share = std::pow(10.0, power);
    grid.regularizations.emplace_back(variance.x * share, variance.y * share);
  }
  if (!gamma.x && !gamma.y) return grid;
  for (const double factor : {0.25, 1.0, 4.0}) {
    auto& widths = grid.gammas.emplace_back(gamma);
    for (const Index view : {0, 1}) {
      if (widths[view]) *widths[view] *= factor;
    }
  }
  return grid;
}

}  // namespace orkcca
