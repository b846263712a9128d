#include "orkcca/streaming.hpp"

#include "base/archive.hpp"
#include "models/landmarks.hpp"
#include "models/linear_problem.hpp"

namespace orkcca {
namespace detail {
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
  archive(plan.options, plan.columns, plan.sketches, plan.solution.regularization,
          plan.solution.roots, plan.solution.deviations, plan.shares, plan.left_out, stored.bases,
          stored.projections);
  for (const int view : kViews) {
    Landmarks& landmarks = plan.landmarks[view];
    archive(landmarks.map.triangle, landmarks.map.baseline, landmarks.center, landmarks.coarse);
  }
}

}  // namespace

template <class Archive>
void fields(Archive& archive, LandmarkTally& tally) {
  archive.bounded(tally.pass, Pass::relations);
  archive(tally.columns, tally.sketches, tally.samples, tally.sums);
}

}  // namespace detail

using namespace detail;

Summary::Summary(const Data& x, const Data& y, const Run& run) {
  BlasWorkers workers(run);
  scatter_ = std::make_shared<const Scatter>(Scatter::of(x, y, workers));
}

void Summary::merge(const Summary& other, const Run& run) {
  if (!other.scatter_) return;
  BlasWorkers workers(run);
  scatter_ = scatter_ ? std::make_shared<const Scatter>(scatter_->merged(*other.scatter_, workers))
                      : other.scatter_;
}

Index Summary::n_samples() const { return scatter_ ? scatter_->rows : 0; }

Model Summary::fit(const Options& options, const Run& run) const {
  validate(options);
  require(!Settings(options).kernel, "a Summary serves CCA and ORCCA; for ORKCCA use LandmarkFit");
  require_several_rows(n_samples());
  BlasWorkers workers(run);
  return linear_problem(scatter_, options, workers)->fit(workers);
}

std::optional<Summary> Summary::without_rows(const Run& run) const {
  if (!scatter_ || scatter_->rows <= scatter_->root.cols()) return {};
  BlasWorkers workers(run);
  Summary same;
  same.scatter_ = std::make_shared<const Scatter>(scatter_->compacted(workers));
  return same;
}

std::string Summary::to_bytes() const { return encode(kSummary, scatter_ ? *scatter_ : Scatter{}); }

Summary Summary::from_bytes(std::string_view bytes) {
  Scatter scatter = decode<Scatter>(kSummary, bytes);
  Summary summary;
  if (scatter.rows > 0) summary.scatter_ = std::make_shared<const Scatter>(std::move(scatter));
  return summary;
}

Tally Tally::merged(const Tally& other) const {
  return Tally(std::make_shared<const LandmarkTally>(tally_->merged(*other.tally_)));
}

std::string Tally::to_bytes() const { return encode(kTally, *tally_); }

Tally Tally::from_bytes(std::string_view bytes) {
  return Tally(std::make_shared<const LandmarkTally>(decode<LandmarkTally>(kTally, bytes)));
}

LandmarkFit::LandmarkFit(const OrkccaOptions& options) {
  validate(options);
  require(options.max_rank.has_value(),
          "exact ORKCCA needs all rows in memory at once; set max_rank (2048, say) to fit chunk by "
          "chunk with landmarks");
  LandmarkPlan plan;
  plan.options = options;
  plan_ = std::make_shared<const LandmarkPlan>(std::move(plan));
}

Tally LandmarkFit::scan(const Data& x, const Data& y, const Run& run) const {
  BlasWorkers workers(run);
  LandmarkTally tally = plan_->scan(x, y, workers);
  // For next() to know the rows by.
  if (plan_->pass != Pass::columns)
    tally.columns = {Columns::of(x, "X", workers), Columns::of(y, "Y", workers)};
  return Tally(std::make_shared<const LandmarkTally>(std::move(tally)));
}

LandmarkFit LandmarkFit::next(const Tally& total, const Run& run) const {
  for (const int view : kViews) {
    if (plan_->pass == Pass::columns) break;
    const Columns &first = plan_->columns[view], &seen = total.tally_->columns[view];
    require(seen.count() == first.count() && first.matches(seen.rows, seen.mean()),
            "each pass must scan the same rows: the first saw ", first.rows, " of ",
            kViewName[view], ", and this one ", seen.rows,
            seen.rows == first.rows ? " with other values" : "");
  }
  BlasWorkers workers(run);
  return LandmarkFit(std::make_shared<const LandmarkPlan>(plan_->next(*total.tally_, workers)));
}

bool LandmarkFit::done() const { return plan_->pass == Pass::done; }

Model LandmarkFit::model() const {
  require(done(), "this landmark fit needs more passes");
  return *plan_->model;
}

const OrkccaOptions& LandmarkFit::options() const { return plan_->options; }

std::string LandmarkFit::to_bytes() const {
  require(!done(), "this landmark fit is done; save its model");
  StoredPlan stored{*plan_, {}, {}};
  for (const int view : kViews) {
    const auto& basis = plan_->landmarks[view].map.basis;
    if (basis) stored.bases[view] = {basis->kernel(), basis->rows()};
    stored.projections[view] = StoredProjection(plan_->solution.projections[view]);
  }
  return encode(kPlan, stored);
}

LandmarkFit LandmarkFit::from_bytes(std::string_view bytes,
                                    const PerView<KernelFunction>& kernels) {
  StoredPlan stored = decode<StoredPlan>(kPlan, bytes);
  LandmarkPlan& plan = stored.plan;
  for (const int view : kViews) {
    plan.options.kernel[view].function = kernels[view];
    const Index cols = plan.columns[view].count();
    if (plan.pass == Pass::moments) {
      plan.landmarks[view].map.basis =
          stored.bases[view].restore(cols, kernels[view], kViewName[view]);
    } else if (plan.pass == Pass::relations) {
      plan.solution.projections[view] = stored.projections[view].restore(
          cols, plan.solution.roots.size(), kernels[view], kViewName[view]);
    }
  }
  validate(plan.options);
  return LandmarkFit(std::make_shared<const LandmarkPlan>(std::move(plan)));
}

}  // namespace orkcca
