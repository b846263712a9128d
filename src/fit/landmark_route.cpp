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
constexpr Index kManyRows = 40000;
/// The roundings of equal rows add up, so none may be more than this share of all.
constexpr double kMostRepeated = 0.01;

Landmarks landmarks_of(const ViewSettings& view, const Settings& settings, const Columns& columns,
                       const RowSample& sample, Workers& workers) {
  const ViewKernel kernel = ViewKernel::resolve(
      *view.kernel, columns, view.standardizes(columns.deviation()),
      needs_median(*view.kernel) ? sample.representative(columns.rows) : WeightedRows(), view.label,
      workers);
  const WeightedRows& drawn = sample.uniform();
  const Index count = std::min(*settings.max_rank, drawn.rows.rows());
  const TrainingKernel among(kernel, drawn.rows.topRows(count), view.label, workers);
  PivotedCholesky factor(among, kLeastPivot, workers);
  while (factor.remainder() > 0) {
    workers.report("choosing landmarks", real(factor.rank()) / real(count));
    factor.grow(128, 0, workers);
  }
  const double trace = factor.centered_trace() * real(columns.rows) / real(count);
  const double regularization =
      view.regularization.value_or(kernel_regularization(view.penalty, trace, columns.rows));
  require_resolved(factor, kernel, columns, cutoff(view.penalty, real(count) * regularization),
                   view.label);
  // A few landmarks that nearly repeat others are not worth double precision for all.
  const Index strong = factor.rank_above(kStrongPivot);
  const bool coarse = count >= kManyLandmarks && 32 * strong > 31 * factor.rank() &&
                      strong >= *settings.n_components &&
                      drawn.weights.head(count).sum() < real(columns.rows) / 4 &&
                      sample.most_repeats() < kMostRepeated * real(columns.rows) &&
                      factor.noise() > 1e-25 && factor.noise() < 1e5;
  const Index rank = coarse ? strong : factor.rank();
  NystromMap map = factor.map(rank);
  const Vector center = factor.release().leftCols(rank).colwise().mean();
  if (coarse) {
    // The features will come from this triangle's inverse in single precision. Make that exact.
    const Eigen::MatrixXf rounded = inverse_of_lower(map.triangle, workers).cast<float>();
    map.triangle = inverse_of_lower(rounded.cast<double>(), workers);
  }
  return {std::move(map), center, coarse, columns.rows >= kManyRows};
}

}  // namespace

std::unique_ptr<Features> landmark_route(const Dataset& data, const Adjustment& adjustment,
                                         const Settings& settings, Workers& workers) {
  auto columns = collect(data.size(), [&](Index view) { return Columns::of(data[view], workers); });
  require_fit_for_landmarks(settings, columns, workers);
  ByView<Landmarks> landmarks(data.size());
  ByView<RowSample> samples(data.size());
  for (Index view = 0; view < data.size(); ++view) {
    const ViewSettings& own = settings.views[view];
    if (own.kernel) {
      samples[view] =
          landmark_sample(data[view], columns[view],
                          landmark_sketch(data[view], own, settings, workers), settings, workers);
    } else {
      const LinearMap map = linear_map(Scatter::of(Dataset{data[view]}, workers), own, workers);
      landmarks[view] = {map, Vector::Zero(map.rank())};
    }
  }
  choose_landmarks(settings, columns, samples, landmarks, workers);
  samples.clear();
  LandmarkSums sums = LandmarkSums::of(data, landmarks, settings.links, workers);
  return std::make_unique<LandmarkRoute>(settings, adjustment, std::move(columns),
                                         std::move(landmarks), std::move(sums), data, workers);
}

Matrix landmark_sketch(const Data& data, const ViewSettings& view, const Settings& settings,
                       Workers& workers) {
  return needs_median(*view.kernel) || *settings.max_rank >= kManyLandmarks
             ? count_sketch(data, workers)
             : Matrix();
}

void require_fit_for_landmarks(const Settings& settings, const ByView<Columns>& columns,
                               const Workers& workers) {
  const Index count = std::min(*settings.max_rank, columns[0].rows);
  double rank = 0, sampled = 0;
  for (Index view = 0; view < settings.view_count(); ++view) {
    require_variation(columns[view], settings.views[view].label);
    const bool kernel = settings.views[view].kernel.has_value();
    rank += real(kernel ? count : std::min(columns[view].count(), columns[view].rows));
    sampled += kernel ? real(count) * real(columns[view].count()) : 0;
  }
  require_memory(3 * rank * rank + 4 * sampled, text("a fit with max_rank=", *settings.max_rank),
                 "lower max_rank", workers);
}

RowSample landmark_sample(const Data& data, const Columns& columns, const Matrix& sketch,
                          const Settings& settings, Workers& workers) {
  return RowSample::of(data, columns, sketch, std::max(*settings.max_rank, kMedianRows),
                       settings.random_state, workers);
}

void choose_landmarks(const Settings& settings, const ByView<Columns>& columns,
                      const ByView<RowSample>& samples, ByView<Landmarks>& landmarks,
                      Workers& workers) {
  workers.views(settings.view_count(), true, [&](Index view) {
    if (!settings.views[view].kernel) return;
    landmarks[view] =
        landmarks_of(settings.views[view], settings, columns[view], samples[view], workers);
  });
  const bool coarse =
      std::all_of(landmarks.begin(), landmarks.end(), [](auto& own) { return own.coarse; });
  for (Landmarks& own : landmarks) own.coarse = coarse;
  // Before the long pass.
  settings.count_within(
      collect(settings.view_count(), [&](Index view) { return rank_of(landmarks[view].map); }));
}

Relations landmark_relations(const Dataset& data, const ByView<Columns>& columns,
                             const Solution& solution, bool coarse, Workers& workers) {
  const auto to_unit_variates = collect(data.size(), [&](Index view) {
    const SolvedView& solved = solution.views[view];
    Projection projection = solved.projection;
    if (coarse) projection.basis = std::make_shared<const Basis>(projection.basis->rough());
    projection.rescale(
        inverse_or_zero(solved.deviations * std::sqrt(real(columns[view].rows - 1))));
    return Projector(std::move(projection));
  });
  const auto variates = [&](Index view, Index, const RowMatrix& rows) -> Matrix {
    return to_unit_variates[view].apply(rows, workers);
  };
  return Relations::of(data, columns, solution.roots.size(), variates, workers);
}

LandmarkRoute::LandmarkRoute(const Settings& chosen, const Adjustment& by, ByView<Columns> columns,
                             ByView<Landmarks> landmarks, LandmarkSums sums,
                             std::optional<Dataset> rows, Workers& workers)
    : FactorRoute(chosen, by), rows_(std::move(rows)), coarse_(landmarks[0].coarse) {
  workers.report("landmark route: solving");
  columns_ = std::move(columns);
  const Index count = count_of(views);
  const Indices ranks = collect(count, [&](Index view) { return rank_of(landmarks[view].map); });
  require(sums.ranks() == ranks, "this tally is from another fit");
  for (Index i = 0; i < count_of(sums.cross); ++i) {
    const Links::Link& link = settings.links.all()[i];
    adjustment.center_products(sums.cross[i], sums.features[link.a], sums.features[link.b]);
  }
  for (Index view = 0; view < count; ++view) {
    const Vector& sum = sums.features[view];
    adjustment.center_products(sums.own[view], sum, sum);
    const Vector mean = sum / adjustment.total_weight() + landmarks[view].center;
    const double captured = sums.own[view].trace() + adjustment.total_weight() * mean.squaredNorm();
    const double left_out = settings.views[view].kernel ? sums.traces[view] - captured : 0;
    factors_[view] = {std::move(landmarks[view].map), mean, {}, std::max(left_out, 0.0)};
  }
  set_moments(std::move(sums.own), std::move(sums.cross), workers);
  count_ = settings.count_within(ranks);
  for (Index view = 0; view < count; ++view) {
    views[view].left_out = factors_[view].left_out / factors_[view].trace();
  }
}

void LandmarkRoute::measure(Index view, SolvedView& solved, Workers& workers) const {
  solved.set_deviations(moments_->own_times(view, solved.directions, workers), adjustment.rows());
}

}  // namespace orkcca::detail
