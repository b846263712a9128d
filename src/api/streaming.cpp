#include "orkcca/streaming.hpp"

#include "fit/fit.hpp"
#include "io/stream_state.hpp"

namespace orkcca {

using namespace detail;

namespace {

std::shared_ptr<const Scatter> with_root(const std::shared_ptr<const Scatter>& scatter,
                                         Workers& workers) {
  return scatter->is_squared() ? std::make_shared<const Scatter>(scatter->rooted(workers))
                               : scatter;
}

}  // namespace

std::pair<Model, std::optional<Summary>> Summary::with_fit(const Dataset& data,
                                                           const Options& options, const Run& run) {
  Summary summary;
  const Settings settings(options, data.names());
  Workers workers(run, is_brief(data, settings));
  Model model = detail::fit(data, settings, workers, &summary.scatter_);
  return {std::move(model), summary.without_rows(run)};
}

Summary::Summary(const Dataset& data, const Run& run) {
  if (data.counted_rows().empty()) return;
  Workers workers(run);
  scatter_ = std::make_shared<const Scatter>(Scatter::of(counted(data), workers));
}

void Summary::merge(const Summary& other, const Run& run) {
  if (!other.scatter_) return;
  Workers workers(run);
  scatter_ =
      scatter_
          ? std::make_shared<const Scatter>(
                with_root(scatter_, workers)->merged(*with_root(other.scatter_, workers), workers))
          : other.scatter_;
}

Index Summary::n_samples() const { return scatter_ ? scatter_->size.rows : 0; }
Names Summary::view_names() const { return scatter_ ? scatter_->view_names : Names(); }

Model Summary::fit(const Options& options, const Run& run) const {
  require(
      scatter_ != nullptr,
      "the summary has 0 sample(s), so its rank is 0; a fit needs rows whose weight is not zero");
  const Settings settings(options, scatter_->view_names);
  require(!settings.selection && !settings.has_labels(),
          "a Summary serves neither keep nor labels; fit on the rows");
  for (const ViewSettings& view : settings.views) {
    require(!view.kernel, "a Summary serves linear views, and ", view.label,
            " has a kernel; for ORKCCA use LandmarkFit");
  }
  Workers workers(run);
  return detail::fit(with_root(scatter_, workers), settings, workers);
}

std::optional<Summary> Summary::without_rows(const Run& run) const {
  if (!scatter_ || scatter_->size.rows <= scatter_->anchor.size()) return {};
  if (scatter_->is_squared()) return *this;
  Workers workers(run);
  Scatter compacted = *scatter_;
  compacted.compact(workers);
  Summary same;
  same.scatter_ = std::make_shared<const Scatter>(std::move(compacted));
  return same;
}

std::string Summary::to_bytes() const {
  if (!scatter_) return detail::to_bytes(Scatter{});
  const Run run;
  Workers workers(run);
  return detail::to_bytes(*with_root(scatter_, workers));
}

Summary Summary::from_bytes(std::string_view bytes) {
  Scatter scatter = scatter_from_bytes(bytes);
  Summary summary;
  if (scatter.size.rows > 0) summary.scatter_ = std::make_shared<const Scatter>(std::move(scatter));
  return summary;
}

Tally Tally::merged(const Tally& other) const {
  return Tally(std::make_shared<const LandmarkTally>(tally_->merged(*other.tally_)));
}

std::string Tally::to_bytes() const { return detail::to_bytes(*tally_); }

Tally Tally::from_bytes(std::string_view bytes) {
  return Tally(std::make_shared<const LandmarkTally>(tally_from_bytes(bytes)));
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

Tally LandmarkFit::scan(const Dataset& data, const Run& run) const {
  Workers workers(run);
  return Tally(std::make_shared<const LandmarkTally>(plan_->scan(data, workers)));
}

LandmarkFit LandmarkFit::next(const Tally& total, const Run& run) const {
  Workers workers(run);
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
  return detail::to_bytes(*plan_);
}

LandmarkFit LandmarkFit::from_bytes(std::string_view bytes,
                                    const PerView<KernelFunction>& kernels) {
  LandmarkPlan plan = plan_from_bytes(bytes, kernels);
  validate(plan.options);
  return LandmarkFit(std::make_shared<const LandmarkPlan>(std::move(plan)));
}

}  // namespace orkcca
