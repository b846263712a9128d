#include "fit/landmark_passes.hpp"

#include "fit/describe.hpp"
#include "fit/fit.hpp"

namespace orkcca::detail {

LandmarkTally LandmarkTally::merged(const LandmarkTally& other) const {
  require(pass == other.pass && sums.ranks() == other.sums.ranks(),
          "only tallies of the same pass can be merged");
  LandmarkTally both{pass, columns, sketches, {}, sums.merged(other.sums), {}};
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
  }
  both.relations = relations.merged(other.relations);
  return both;
}

LandmarkTally LandmarkPlan::scan(const Dataset& data, Workers& workers) const {
  require(pass != Pass::done, "this landmark fit is done");
  const Settings settings(options);
  LandmarkTally tally;
  tally.pass = pass;
  for (const Index view : {0, 1}) {
    const Data& rows = data[view];
    tally.columns.push_back(Columns::of(rows, workers));
    if (pass == Pass::columns) {
      tally.sketches.push_back(landmark_sketch(rows, settings.views[view], settings, workers));
      continue;
    }
    require_columns(rows.label(), rows.cols(), rows.names(), columns[view].count(),
                    columns[view].names);
    if (pass != Pass::sample) continue;
    tally.samples.push_back(
        landmark_sample(rows, columns[view], sketches[view], settings, workers));
  }
  if (pass == Pass::moments)
    tally.sums = LandmarkSums::of(data, landmarks, settings.links, workers);
  if (pass == Pass::relations) {
    tally.relations = landmark_relations(data, columns, solution, coarse, workers);
  }
  return tally;
}

LandmarkPlan LandmarkPlan::next(const LandmarkTally& total, Workers& workers) const {
  require(total.pass == pass, "this tally is from another pass");
  const Settings settings(options);
  LandmarkPlan plan;
  plan.options = options;
  plan.pass = static_cast<Pass>(static_cast<int>(pass) + 1);
  plan.columns = pass == Pass::columns ? total.columns : columns;
  for (const Index view : {0, 1}) {
    const Columns &first = plan.columns[view], &seen = total.columns[view];
    require(seen.count() == first.count() && first.matches(seen.rows, seen.mean()),
            "each pass must scan the same rows: the first saw ", first.rows, " of ",
            pair_names()[view], ", and this one ", seen.rows,
            seen.rows == first.rows ? " with other values" : "");
  }
  const Index rows = plan.columns[0].rows;
  if (pass == Pass::columns) {
    settings.require_several_rows(rows);
    require_fit_for_landmarks(settings, plan.columns, workers);
    plan.sketches = total.sketches;
  } else if (pass == Pass::sample) {
    plan.landmarks.resize(2);
    choose_landmarks(settings, columns, total.samples, plan.landmarks, workers);
  } else if (pass == Pass::moments) {
    LandmarkRoute features(settings, Adjustment(rows), columns, landmarks, total.sums, {}, workers);
    plan.solution = solve(features, workers);
    plan.outlines = features.views;
    plan.chance_correlation = features.chance_correlation(0, 1, workers);
    plan.coarse = landmarks[0].coarse;
  } else {
    const auto chance = [this](Index, Index) { return chance_correlation; };
    plan.model = describe(settings, rows, outlines, solution, total.relations, chance, workers);
  }
  return plan;
}

}  // namespace orkcca::detail
