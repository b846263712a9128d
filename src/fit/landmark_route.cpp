#include "fit/landmark_route.hpp"

#include "base/memory.hpp"
#include "fit/automatic.hpp"
#include "fit/view_features.hpp"
#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// Landmarks that add less than this share of the kernel's size are dropped: the features of other
/// rows would magnify their rounding.
constexpr double kLeastPivot = 1e-13;
/// The same for single precision.
constexpr double kStrongPivot = 1e-4;
/// From here on the features' products take most of the time.
constexpr Index kManyLandmarks = 1024;
/// Features in 16 bits move mu by about 3e-4 over the root of the number of rows.
constexpr double kManyRows = 40000;
/// The roundings of equal rows add up, so none may be more than this share of all.
constexpr double kMostRepeated = 0.01;

Landmarks landmarks_of(const ViewSettings& view, const Settings& settings,
                       const ViewColumns& columns, const RowSample& sample, bool confounded,
                       Workers& workers) {
  const SampleSize& size = columns.given.size;
  const ViewKernel kernel = resolve_kernel(
      needs_median(*view.kernel) ? sample.representative(size.total()) : WeightedRows(), columns,
      view, confounded, workers);
  const WeightedRows& drawn = sample.residuals();
  const Index count = std::min(*settings.max_rank, drawn.rows.rows());
  const TrainingKernel among(kernel, rows_in(drawn.rows, 0, count), view.label, workers);
  PivotedCholesky factor(among, Adjustment(count), kLeastPivot, workers);
  while (factor.remainder() > 0) {
    workers.report("choosing landmarks", real(factor.rank()) / real(count));
    factor.grow(128, 0, workers);
  }
  const double trace = factor.centered_trace() * size.total() / real(count);
  const double regularization =
      view.regularization.value_or(kernel_regularization(view.penalty, trace, size.total()));
  require_resolved(factor, kernel, columns.residual,
                   cutoff(view.penalty, real(count) * regularization), view.label);
  // A few landmarks that nearly repeat others are not worth double precision for all.
  const Index strong = factor.rank_above(kStrongPivot);
  const bool coarse = count >= kManyLandmarks && 32 * strong > 31 * factor.rank() &&
                      strong >= *settings.n_components &&
                      drawn.weights.head(count).sum() < size.total() / 4 &&
                      sample.most_repeats() < kMostRepeated * size.total() &&
                      factor.noise() > 1e-25 && factor.noise() < 1e5;
  const Index rank = coarse ? strong : factor.rank();
  NystromMap map = factor.map(rank);
  const Vector center = factor.release().leftCols(rank).colwise().mean();
  if (coarse) {
    // The features will come from this triangle's inverse in single precision. Make that exact.
    const Eigen::MatrixXf rounded = inverse_of_lower(map.triangle, workers).cast<float>();
    map.triangle = inverse_of_lower(rounded.cast<double>(), workers);
  }
  return {std::move(map), center, coarse, size.effective() >= kManyRows};
}

}  // namespace

std::unique_ptr<Features> landmark_route(const Dataset& data, const Settings& settings,
                                         Workers& workers) {
  Regression regression(data, workers);
  const Vector& weights = regression.adjustment.weights();
  ByView<Data> residuals;
  ByView<ViewColumns> columns;
  for (Index view = 0; view < data.size(); ++view) {
    AdjustedView adjusted = regression.adjust(view, data[view], workers);
    residuals.push_back(adjusted.rows);
    columns.push_back(std::move(adjusted.columns));
  }
  require_fit_for_landmarks(settings, columns, has_sparse(data), workers);
  ByView<Landmarks> landmarks(data.size());
  ByView<RowSample> samples(data.size());
  for (Index view = 0; view < data.size(); ++view) {
    const ViewSettings& own = settings.views[view];
    if (own.kernel) {
      const Matrix sketch = landmark_sketch(data[view], weights, own, settings, workers);
      samples[view] = landmark_sample(data, view, weights, residuals[view], columns[view].given,
                                      sketch, settings, workers);
    } else {
      const LinearMap map = linear_map(residuals[view], regression, own, workers);
      landmarks[view] = {map, Vector::Zero(map.rank())};
    }
  }
  choose_landmarks(settings, columns, samples, regression.confounding.is_used(), landmarks,
                   workers);
  samples.clear();
  ResidualRows rows{Dataset(residuals, data.names()), weights, std::move(regression.coordinates)};
  LandmarkSums sums = LandmarkSums::of(rows, landmarks, settings.links, workers);
  return std::make_unique<LandmarkRoute>(settings, std::move(regression), std::move(columns),
                                         std::move(landmarks), std::move(sums), std::move(rows),
                                         workers);
}

Matrix landmark_sketch(const Data& data, const Vector& weights, const ViewSettings& view,
                       const Settings& settings, Workers& workers) {
  return needs_median(*view.kernel) || *settings.max_rank >= kManyLandmarks
             ? count_sketch(data, weights, workers)
             : Matrix();
}

void require_fit_for_landmarks(const Settings& settings, const ByView<ViewColumns>& columns,
                               bool sparse, const Workers& workers) {
  const Index rows = columns[0].given.size.rows, count = std::min(*settings.max_rank, rows);
  double rank = 0, sampled = 0;
  for (Index view = 0; view < settings.view_count(); ++view) {
    const Columns& own = columns[view].given;
    require_variation(own, settings.views[view].label);
    const bool kernel = settings.views[view].kernel.has_value();
    rank += real(kernel ? count : std::min(own.count(), rows));
    sampled += kernel && !sparse ? real(count) * real(own.count()) : 0;
  }
  require_memory(3 * rank * rank + 4 * sampled, text("a fit with max_rank=", *settings.max_rank),
                 "lower max_rank", workers);
}

RowSample landmark_sample(const Dataset& data, Index view, const Vector& weights,
                          const Data& residuals, const Columns& columns, const Matrix& sketch,
                          const Settings& settings, Workers& workers) {
  Population from{data[view], weights, columns, sketch};
  if (data.confounds()) {
    from.confounds = Design::of(data.confounds()).expand(*data.confounds());
    from.residuals = residuals;
  }
  return RowSample::of(from, std::max(*settings.max_rank, kMedianRows), settings.random_state,
                       workers);
}

void choose_landmarks(const Settings& settings, const ByView<ViewColumns>& columns,
                      const ByView<RowSample>& samples, bool confounded,
                      ByView<Landmarks>& landmarks, Workers& workers) {
  workers.views(settings.view_count(), true, [&](Index view) {
    if (!settings.views[view].kernel) return;
    landmarks[view] = landmarks_of(settings.views[view], settings, columns[view], samples[view],
                                   confounded, workers);
  });
  const bool coarse =
      std::all_of(landmarks.begin(), landmarks.end(), [](auto& own) { return own.coarse; });
  for (Landmarks& own : landmarks) own.coarse = coarse;
  // Before the long pass.
  settings.count_within(
      collect(settings.view_count(), [&](Index view) { return rank_of(landmarks[view].map); }));
}

Relations landmark_relations(const ResidualRows& rows, const ByView<ViewColumns>& columns,
                             const Solution& solution, bool coarse, Workers& workers) {
  const Dataset& data = rows.views;
  const auto statistics = collect(data.size(), [&](Index view) { return columns[view].residual; });
  const auto to_unit_variates = collect(data.size(), [&](Index view) {
    const SolvedView& solved = solution.views[view];
    Projection projection = solved.projection;
    if (coarse) projection.basis = std::make_shared<const Basis>(projection.basis->rough());
    projection.rescale(inverse_or_zero(solved.deviations * statistics[view].size.unit_length()));
    return Projector(std::move(projection));
  });
  const Vector roots = rows.weights.cwiseSqrt();
  const auto weighed = [&](Matrix variates, Index first) {
    if (roots.size() > 0)
      variates.array().colwise() *= roots.segment(first, variates.rows()).array();
    return variates;
  };
  if (has_sparse(data)) {
    const auto variates = collect(data.size(), [&](Index view) {
      return weighed(to_unit_variates[view].apply(data[view], workers, rows.confounds), 0);
    });
    return Relations::of(data, statistics, roots, {variates.begin(), variates.end()}, workers);
  }
  const auto variates = [&](Index view, Index first, const RowMatrix& block) {
    return weighed(to_unit_variates[view].apply_block(
                       block, rows.confounds.middleRows(first, block.rows()), workers),
                   first);
  };
  return Relations::of(data, statistics, roots, solution.roots.size(), variates, workers);
}

LandmarkRoute::LandmarkRoute(const Settings& chosen, Regression by, ByView<ViewColumns> columns,
                             ByView<Landmarks> landmarks, LandmarkSums sums,
                             std::optional<ResidualRows> rows, Workers& workers)
    : FactorRoute(chosen, std::move(by)), rows_(std::move(rows)), coarse_(landmarks[0].coarse) {
  workers.report("landmark route: solving");
  columns_ = std::move(columns);
  const Index count = count_of(views);
  const Indices ranks = collect(count, [&](Index view) { return rank_of(landmarks[view].map); });
  require(sums.ranks() == ranks, "this tally is from another fit");
  for (Index i = 0; i < count_of(sums.cross); ++i) {
    const Links::Link& link = settings.links.all()[i];
    adjustment.center_products(sums.cross[i], sums.features[link.a], sums.features[link.b]);
    add_product(-1, sums.confounded[link.a].transpose(), sums.confounded[link.b], sums.cross[i],
                workers);
  }
  for (Index view = 0; view < count; ++view) {
    const Vector& sum = sums.features[view];
    adjustment.center_products(sums.own[view], sum, sum);
    const Vector mean = sum / adjustment.total_weight() + landmarks[view].center;
    const double captured = sums.own[view].trace() + adjustment.total_weight() * mean.squaredNorm();
    const double left_out = settings.views[view].kernel ? sums.traces[view] - captured : 0;
    const Matrix& confounded = sums.confounded[view];
    add_product(-1, confounded.transpose(), confounded, sums.own[view], workers);
    factors_[view] = {
        std::move(landmarks[view].map), mean, {}, std::max(left_out, 0.0), confounded};
  }
  set_moments(std::move(sums.own), std::move(sums.cross), workers);
  count_ = settings.count_within(ranks);
  for (Index view = 0; view < count; ++view) {
    views[view].left_out = factors_[view].left_out / factors_[view].trace();
  }
}

void LandmarkRoute::measure(Index view, SolvedView& solved, Workers& workers) const {
  solved.set_deviations(moments_->own_times(view, solved.directions, workers), adjustment.size());
}

}  // namespace orkcca::detail
