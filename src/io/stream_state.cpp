#include "io/stream_state.hpp"

#include "io/option_fields.hpp"
#include "io/stored_projection.hpp"

namespace orkcca::detail {
namespace {

constexpr Content kSummary{"SUMM", "summary", 1}, kTally{"TALY", "tally", kVersion},
    kPlan{"PLAN", "landmark fit", kVersion};

/// A LandmarkPlan that can go through an archive.
struct StoredPlan {
  LandmarkPlan plan;
  PerView<StoredBasis> bases;
  PerView<StoredProjection> projections;
};

template <class Archive>
void fields(Archive& archive, StoredPlan& stored) {
  LandmarkPlan& plan = stored.plan;
  archive.bounded(plan.pass, Pass::relations);
  archive(plan.options, plan.columns, plan.confounding, plan.sketches);
  if (plan.pass == Pass::moments) {
    plan.landmarks.resize(2);
    archive(stored.bases);
    for (Landmarks& own : plan.landmarks) {
      NystromMap& map = std::get<NystromMap>(own.map);
      archive(map.triangle, map.baseline, own.center, own.coarse, own.shortened);
    }
  } else if (plan.pass == Pass::relations) {
    plan.solution.views.resize(2);
    plan.outlines.resize(2);
    archive(plan.solution.solver, plan.solution.roots, plan.chance_correlation, plan.coarse,
            stored.projections);
    for (SolvedView& own : plan.solution.views) archive(own.sizes, own.deviations);
    for (ViewOutline& own : plan.outlines) {
      archive(own.names, own.mean, own.deviation, own.rank, own.left_out, own.regularization,
              own.scaled);
    }
  }
}

}  // namespace

template <class Archive>
void fields(Archive& archive, Scatter& scatter) {
  archive(scatter.size.rows);
  if (archive.version() > 1) {
    return archive(scatter.view_names, scatter.cols, scatter.names, scatter.anchor, scatter.offset,
                   scatter.root, scatter.resolution, scatter.epsilons, scatter.distinct.hashes,
                   scatter.size.sum, scatter.size.squares, scatter.design);
  }
  // Version 1 had two views, in double precision.
  scatter.size = SampleSize(scatter.size.rows);
  scatter.view_names = pair_names();
  scatter.cols.resize(2);
  scatter.names.resize(2);
  archive(scatter.cols[0], scatter.cols[1], scatter.names[0], scatter.names[1], scatter.anchor,
          scatter.offset, scatter.root);
  scatter.epsilons.setConstant(scatter.anchor.size(), kEpsilon);
}

template <class Archive>
void fields(Archive& archive, LandmarkTally& tally) {
  archive.bounded(tally.pass, Pass::relations);
  archive(tally.columns, tally.sparse, tally.sketches, tally.confounds.design,
          tally.confounds.scatter, tally.confounds.cross, tally.samples, tally.residuals,
          tally.sums, tally.relations);
}

std::string to_bytes(const Scatter& scatter) { return encode(kSummary, scatter); }
Scatter scatter_from_bytes(std::string_view bytes) {
  return decode<Scatter>(unseal(kSummary, bytes));
}

std::string to_bytes(const LandmarkTally& tally) { return encode(kTally, tally); }
LandmarkTally tally_from_bytes(std::string_view bytes) {
  return decode<LandmarkTally>(unseal(kTally, bytes));
}

std::string to_bytes(const LandmarkPlan& plan) {
  StoredPlan stored{plan, {}, {}};
  for (const Index view : {0, 1}) {
    if (plan.pass == Pass::moments) {
      stored.bases[view] = StoredBasis(*std::get<NystromMap>(plan.landmarks[view].map).basis);
    } else if (plan.pass == Pass::relations) {
      stored.projections[view] = StoredProjection(plan.solution.views[view].projection);
    }
  }
  return encode(kPlan, stored);
}

LandmarkPlan plan_from_bytes(std::string_view bytes, const PerView<KernelFunction>& kernels) {
  StoredPlan stored = decode<StoredPlan>(unseal(kPlan, bytes));
  LandmarkPlan& plan = stored.plan;
  for (const Index view : {0, 1}) {
    plan.options.kernel[view].function = kernels[view];
    const std::string& label = pair_names()[view];
    if (plan.pass == Pass::moments) {
      std::get<NystromMap>(plan.landmarks[view].map).basis = stored.bases[view].restore(
          plan.columns.at(view).given.count(), plan.confounding.rank(), kernels[view], label);
    } else if (plan.pass == Pass::relations) {
      plan.solution.views[view].projection = stored.projections[view].restore(
          plan.columns.at(view).given.count(), plan.solution.roots.size(), plan.confounding.rank(),
          kernels[view], label);
    }
  }
  return std::move(plan);
}

}  // namespace orkcca::detail
