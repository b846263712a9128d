#include "fit/landmark_passes.hpp"

#include "data/column_products.hpp"
#include "fit/describe.hpp"
#include "fit/fit.hpp"
#include "linalg/products.hpp"

namespace orkcca::detail {
namespace {

ConfoundSums confound_sums(const Dataset& data, const ByView<Columns>& columns, Workers& workers) {
  if (!data.confounds()) return {};
  ConfoundSums sums{Design::of(data.confounds()), {}, {}};
  const Vector weights = or_ones(weights_of(data), data.rows());
  const Data numbers = sums.design.expand(*data.confounds());
  sums.scatter = Scatter::of(Dataset{numbers}.with_weights(weights), workers);
  const Matrix weighted = weights.asDiagonal() *
                          (read_all(numbers, workers).rowwise() - sums.scatter.mean(0).transpose());
  sums.cross = collect(2, [&](Index view) {
    return column_products(data[view], columns[view].mean(),
                           {{weighted, Vector::Ones(data[view].cols())}}, workers)[0];
  });
  return sums;
}

ConfoundSums merged_sums(const LandmarkTally& a, const LandmarkTally& b) {
  const ConfoundSums &own = a.confounds, &more = b.confounds;
  own.design.merged(more.design);
  require(own.design.levels == more.design.levels,
          "with landmarks, every chunk must list the same levels of the confounds");
  if (own.cross.empty()) return {};
  const Run run{1};
  Workers workers(run);
  ConfoundSums both{own.design, own.scatter.merged(more.scatter, workers), {}};
  // The difference of the means adds one term.
  const Vector step = (more.scatter.mean(0) - own.scatter.mean(0)) * own.scatter.size.sum *
                      (more.scatter.size.sum / both.scatter.size.sum);
  both.cross = collect(2, [&](Index view) -> Matrix {
    return own.cross[view] + more.cross[view] +
           (b.columns[view].mean() - a.columns[view].mean()) * step.transpose();
  });
  return both;
}

Confounding confounding_from(const ConfoundSums& sums, Workers& workers) {
  if (sums.cross.empty()) return {};
  Matrix frame;
  Confounding found = confounding_of(
      sums.design, PartialScatter::of(sums.scatter, workers)->scatter, frame, workers);
  for (const Matrix& cross : sums.cross) {
    found.slopes.push_back(sums.scatter.size.scale() *
                           product(cross, found.to_coordinates, workers));
  }
  return found;
}

}  // namespace

LandmarkTally LandmarkTally::merged(const LandmarkTally& other) const {
  if (pass == other.pass && (columns.empty() || other.columns.empty()))
    return columns.empty() ? other : *this;
  require(pass == other.pass && sums.ranks() == other.sums.ranks(),
          "only tallies of the same pass can be merged");
  LandmarkTally both{pass,
                     columns,
                     sparse || other.sparse,
                     sketches,
                     {},
                     {},
                     residuals,
                     sums.merged(other.sums),
                     relations.merged(other.relations)};
  for (const Index view : {0, 1}) {
    const Columns &own = columns[view], &more = other.columns[view];
    require_columns(pair_names()[view], more.count(), more.names, own.count(), own.names);
    both.columns[view].merge(more);
    if (pass == Pass::columns) {
      require(sketches[view].size() == other.sketches[view].size(),
              "only tallies of the same fit can be merged");
      both.sketches[view] += other.sketches[view];
    }
    if (pass == Pass::sample) both.samples.push_back(samples[view].merged(other.samples[view]));
    if (!residuals.empty()) both.residuals[view].merge(other.residuals.at(view));
  }
  both.confounds = merged_sums(*this, other);
  return both;
}

LandmarkTally LandmarkPlan::scan(const Dataset& given, Workers& workers) const {
  require(pass != Pass::done, "this landmark fit is done");
  const Settings settings(options, given.names());
  LandmarkTally tally;
  tally.pass = pass;
  if (given.counted_rows().empty()) return tally;
  const Dataset data = counted(given);
  const Vector weights = weights_of(data);
  tally.sparse = has_sparse(data);
  for (const Index view : {0, 1}) {
    const Data& rows = data[view];
    tally.columns.push_back(Columns::of(rows, workers, weights));
    if (pass == Pass::columns) {
      tally.sketches.push_back(
          landmark_sketch(rows, weights, settings.views[view], settings, workers));
    } else {
      const Columns& known = columns[view].given;
      require_columns(rows.label(), rows.cols(), rows.names(), known.count(), known.names);
    }
  }
  if (pass == Pass::columns) {
    tally.confounds = confound_sums(data, tally.columns, workers);
    return tally;
  }
  const Matrix coordinates =
      confounding.coordinates(data.confounds(), data.rows(), Confounding::Unseen::allowed, workers);
  const auto residuals = collect(
      2, [&](Index view) { return confounding.residuals(view, data[view], coordinates, workers); });
  const ResidualRows rows{Dataset(residuals),
                          columns[0].given.size.scale() * or_ones(weights, data.rows()),
                          coordinates};
  for (Index view = 0; view < 2 && pass == Pass::sample; ++view) {
    tally.samples.push_back(landmark_sample(data, view, weights, residuals[view],
                                            columns[view].given, sketches[view], settings,
                                            workers));
    if (confounding.is_used())
      tally.residuals.push_back(Columns::of(residuals[view], workers, weights));
  }
  if (pass == Pass::moments)
    tally.sums = LandmarkSums::of(rows, landmarks, settings.links, workers);
  if (pass == Pass::relations) {
    tally.relations = landmark_relations(rows, columns, solution, coarse, workers);
  }
  return tally;
}

LandmarkPlan LandmarkPlan::next(const LandmarkTally& total, Workers& workers) const {
  require(total.pass == pass, "this tally is from another pass");
  require(!total.columns.empty(), kAllWeightsZero);
  const Settings settings(options);
  LandmarkPlan plan;
  plan.options = options;
  plan.pass = static_cast<Pass>(static_cast<int>(pass) + 1);
  plan.columns = columns;
  plan.confounding = confounding;
  for (const Index view : {0, 1}) {
    const Columns& seen = total.columns[view];
    if (pass == Pass::columns) plan.columns.push_back({seen, seen});
    const Columns& first = plan.columns[view].given;
    require(seen.count() == first.count() && first.matches(seen.size.rows, seen.mean()),
            "each pass must scan the same rows: the first saw ", first.size.rows, " of ",
            pair_names()[view], ", and this one ", seen.size.rows,
            seen.size.rows == first.size.rows ? " with other values" : "");
    if (!total.residuals.empty())
      plan.columns[view].set_residual(total.residuals.at(view), pair_names()[view]);
  }
  const Regression regression(plan.columns[0].given.size, confounding);
  if (pass == Pass::columns) {
    settings.require_several_rows(regression.adjustment.size());
    require_fit_for_landmarks(settings, plan.columns, total.sparse, workers);
    plan.sketches = total.sketches;
    plan.confounding = confounding_from(total.confounds, workers);
  } else if (pass == Pass::sample) {
    plan.landmarks.resize(2);
    choose_landmarks(settings, plan.columns, total.samples, confounding.is_used(), plan.landmarks,
                     workers);
  } else if (pass == Pass::moments) {
    LandmarkRoute features(settings, regression, columns, landmarks, total.sums, {}, workers);
    plan.solution = solve(features, workers);
    plan.outlines = features.views;
    plan.chance_correlation = features.chance_correlation(0, 1, workers);
    plan.coarse = landmarks[0].coarse;
  } else {
    const auto chance = [this](Index, Index) { return chance_correlation; };
    plan.model =
        describe(settings, regression, outlines, solution, total.relations, chance, workers);
  }
  return plan;
}

}  // namespace orkcca::detail
