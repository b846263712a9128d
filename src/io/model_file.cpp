// The order of the fields here is the format of docs/model-files.md. Released files must keep
// opening: a change needs a new version number and a reader for the old one.
#include "io/model_file.hpp"

#include "io/option_fields.hpp"
#include "io/stored_projection.hpp"
#include "io/version_1.hpp"

namespace orkcca::detail {
namespace {

struct StoredView {
  FittedView fitted;  ///< But for its projectors.
  StoredProjection to_variates, to_other_view;
};

/// A Fitted that can go through an archive.
struct StoredModel : Findings {
  Options options;
  Names view_names = pair_names();
  ByView<StoredView> views;

  bool is_multi() const { return std::holds_alternative<MultiCcaOptions>(options); }
};

template <class Archive>
void view_fields(Archive& archive, StoredView& stored, Index view, bool multi) {
  FittedView& own = stored.fitted;
  archive(own.names, own.mean, own.deviation, own.variate_deviation);
  if (multi) {
    archive(own.loadings, own.correlations);
  } else {
    own.loadings.resize(2);
    archive(own.loadings[view], own.loadings[1 - view]);
  }
  archive(own.rank, own.left_out, stored.to_variates);
  if (!multi) archive(stored.to_other_view);
}

template <class Archive>
void fields(Archive& archive, StoredModel& stored) {
  archive(stored.options);
  if (stored.is_multi()) archive(stored.view_names);
  archive(stored.size.rows, stored.containers.flat_y, stored.solver);
  if (archive.version() == 1) {
    std::string warning;
    archive(warning);
    stored.loose = !warning.empty();
  } else {
    archive(stored.loose);
  }
  archive(stored.correlations, stored.eigenvalues, stored.all_correlations);
  for (Index view = 0; view < count_of(stored.view_names); ++view) {
    if constexpr (Archive::kReading) stored.views.emplace_back();
    view_fields(archive, stored.views[view], view, stored.is_multi());
  }
  if (archive.version() == 1) return;
  archive(stored.containers.numbered_columns);
  for (StoredView& view : stored.views) archive(view.fitted.regularization, view.fitted.scaled);
  archive(stored.size.sum, stored.size.squares, stored.confounding);
  archive(stored.selection.columns, stored.selection.iterations, stored.selection.converged);
  for (StoredView& view : stored.views) archive(view.fitted.variate_correlations);
}

void require_shapes(const StoredModel& stored) {
  const Index count = stored.correlations.size(), views = count_of(stored.views);
  require_intact(stored.eigenvalues.size() == count, "the pairs are miscounted");
  for (const StoredView& view : stored.views) {
    const FittedView& own = view.fitted;
    const Index cols = own.mean.size();
    const auto fits = [&](const Matrix& m) { return m.rows() == cols && m.cols() == count; };
    require_intact((own.names.empty() || count_of(own.names) == cols) &&
                       own.deviation.size() == cols && own.variate_deviation.size() == count &&
                       count_of(own.loadings) == views &&
                       std::all_of(own.loadings.begin(), own.loadings.end(), fits) &&
                       own.correlations.rows() == count && own.correlations.cols() == views,
                   "a view has the wrong shape");
    const Matrix& among = own.variate_correlations;
    require_intact(among.size() == 0 || (among.rows() == count && among.cols() == count),
                   "the variates' correlations have the wrong shape");
    require_intact(!view.to_other_view.basis, "a regression has a kernel");
  }
  const auto& selected = stored.selection.columns;
  require_intact(selected.empty() || count_of(selected) == views, "the selection is miscounted");
  for (Index view = 0; view < count_of(selected); ++view) {
    const auto is_within = [cols = stored.views[view].fitted.mean.size()](const Indices& columns) {
      return std::all_of(columns.begin(), columns.end(), [&](Index j) { return j < cols; });
    };
    require_intact(selected[view].empty() ||
                       (count_of(selected[view]) == count &&
                        std::all_of(selected[view].begin(), selected[view].end(), is_within)),
                   "a selected column is out of range");
  }
  const Confounding& known = stored.confounding;
  const Design& design = known.design;
  bool fits = (design.names.empty() || design.names.size() == design.levels.size()) &&
              known.center.size() == design.width() &&
              known.to_coordinates.rows() == design.width() && known.rank() <= design.width() &&
              count_of(known.slopes) == (known.is_used() ? views : 0);
  for (Index view = 0; fits && view < count_of(known.slopes); ++view) {
    fits = known.slopes[view].rows() == stored.views[view].fitted.mean.size() &&
           known.slopes[view].cols() == known.rank();
  }
  require_intact(fits, "the confounds have the wrong shape");
}

Settings settings_of(StoredModel& stored, const ByView<KernelFunction>& kernels) {
  for (Index view = 0; view < std::min(count_of(kernels), count_of(stored.views)); ++view) {
    if (auto* pair = std::get_if<OrkccaOptions>(&stored.options)) {
      pair->kernel[view].function = kernels[view];
    }
    auto* multi = std::get_if<MultiCcaOptions>(&stored.options);
    if (multi && view < count_of(multi->views) && multi->views[view].kernel) {
      multi->views[view].kernel->function = kernels[view];
    }
  }
  try {
    return Settings(stored.options, stored.view_names);
  } catch (const InvalidInput& error) {
    throw BadFile(text("the file is damaged: ", error.what()));
  }
}

}  // namespace

std::string to_bytes(const Model& model) {
  const Fitted& f = model.fitted();
  StoredModel stored{f, f.settings.options, f.settings.view_names, {}};
  for (Index view = 0; view < count_of(f.views); ++view) {
    stored.views.push_back(
        {f.views[view], StoredProjection(f.views[view].to_variates.projection()),
         StoredProjection(stored.is_multi() ? Projection()
                                            : f.regression(view, 1 - view).projection())});
  }
  return encode(kModelFile, stored);
}

Model model_from_bytes(std::string_view bytes, const ByView<KernelFunction>& kernels) {
  const Payload payload = unseal(kModelFile, bytes);
  StoredModel stored = decode<StoredModel>(payload);
  // Two views have one correlation for each pair.
  for (Index view = 0; view < 2 && !stored.is_multi(); ++view) {
    Matrix& correlations = stored.views[view].fitted.correlations;
    correlations.setOnes(stored.correlations.size(), 2);
    correlations.col(1 - view) = stored.correlations;
  }
  require_shapes(stored);
  Fitted fitted(settings_of(stored, kernels), stored);
  for (StoredView& view : stored.views) fitted.views.push_back(std::move(view.fitted));
  const Index count = fitted.correlations.size();
  for (Index view = 0; view < count_of(fitted.views); ++view) {
    FittedView& own = fitted.views[view];
    const ViewSettings& chosen = fitted.settings.views[view];
    own.to_variates = Projector(stored.views[view].to_variates.restore(
        own.mean.size(), count, fitted.confounding.rank(),
        chosen.kernel ? chosen.kernel->function : nullptr, chosen.label));
    if (stored.is_multi()) continue;
    Projection regression = stored.views[view].to_other_view.restore(
        count, fitted.views[1 - view].mean.size(), 0, {}, chosen.label);
    own.to_other_columns.get([&] { return Projector(std::move(regression)); });
  }
  if (payload.version == 1) complete_version_1(fitted);
  return Model(std::make_shared<const Fitted>(std::move(fitted)));
}

}  // namespace orkcca::detail
