// The order of the fields here is the format of docs/model-files.md. Released files must keep
// opening: a change needs a new version number and a reader for the old one.
#include <fstream>

#include "base/archive.hpp"
#include "base/files.hpp"
#include "models/fitted.hpp"

namespace orkcca {
namespace detail {
namespace {

constexpr Content kModel{"CCA\n", "model file", 1};

struct StoredModel {
  Fitted fitted;  ///< But for its projectors.
  PerView<StoredProjection> to_variates, to_other_view;
};

/// Version 1 had no automatic choices, and took names that are all digits for numbers.
void complete_version_1(Fitted& fitted) {
  const Settings settings(fitted.options);
  for (const int view : kViews) {
    fitted.views[view].regularization = settings.regularization[view].value();
    fitted.views[view].scaled = settings.scale[view].value();
  }
  const Names& names = fitted.views.x.names;
  fitted.containers.numbered_columns =
      std::all_of(names.begin(), names.end(), [](const auto& name) {
        return !name.empty() && name.find_first_not_of("0123456789") == std::string::npos;
      });
}

template <class Archive>
void fields(Archive& archive, StoredModel& stored) {
  Fitted& fitted = stored.fitted;
  archive(fitted.options, fitted.rows, fitted.containers.flat_y, fitted.solver);
  if (archive.version() == 1) {
    std::string warning;
    archive(warning);
    fitted.loose = !warning.empty();
  } else {
    archive(fitted.loose);
  }
  archive(fitted.correlations, fitted.eigenvalues, fitted.all_correlations);
  for (const int view : kViews) {
    FittedView& own = fitted.views[view];
    archive(own.names, own.mean, own.deviation, own.variate_deviation, own.loadings,
            own.cross_loadings, own.rank, own.left_out, stored.to_variates[view],
            stored.to_other_view[view]);
  }
  if (archive.version() == 1) return complete_version_1(fitted);
  archive(fitted.containers.numbered_columns);
  for (const int view : kViews)
    archive(fitted.views[view].regularization, fitted.views[view].scaled);
}

std::string savable_bytes(const Model& model) {
  const auto* options = std::get_if<OrkccaOptions>(&model.options());
  for (const int view : kViews) {
    require(!options || options->kernel[view].type != KernelType::callable,
            "a model with a callable kernel cannot be saved: the file holds no code, so that "
            "loading it runs none; use a named or precomputed kernel");
  }
  return to_bytes(model);
}

}  // namespace

std::string to_bytes(const Model& model) {
  StoredModel stored{model.fitted(), {}, {}};
  for (const int view : kViews) {
    const FittedView& own = model.fitted().views[view];
    stored.to_variates[view] = StoredProjection(own.to_variates.projection());
    stored.to_other_view[view] = StoredProjection(own.to_other_view.projection());
  }
  return encode(kModel, stored);
}

Model model_from_bytes(std::string_view bytes, const PerView<KernelFunction>& kernels) {
  StoredModel stored = decode<StoredModel>(kModel, bytes);
  Fitted& fitted = stored.fitted;
  const Index pairs = fitted.correlations.size();
  require_intact(fitted.eigenvalues.size() == pairs, "the pairs are miscounted");
  for (const int view : kViews) {
    FittedView& own = fitted.views[view];
    const Index cols = own.mean.size();
    const auto per_column_and_pair = [&](const Matrix& m) {
      return m.rows() == cols && m.cols() == pairs;
    };
    require_intact((own.names.empty() || count_of(own.names) == cols) &&
                       own.deviation.size() == cols && own.variate_deviation.size() == pairs &&
                       per_column_and_pair(own.loadings) && per_column_and_pair(own.cross_loadings),
                   "a view has the wrong shape");
    own.to_variates =
        Projector(stored.to_variates[view].restore(cols, pairs, kernels[view], kViewName[view]));
    own.to_other_view = Projector(stored.to_other_view[view].restore(
        pairs, fitted.views[1 - view].mean.size(), {}, kViewName[view]));
    auto* options = std::get_if<OrkccaOptions>(&fitted.options);
    if (options) options->kernel[view].function = kernels[view];
  }
  try {
    validate(fitted.options);
  } catch (const InvalidInput& error) {
    require_intact(false, error.what());
  }
  return Model(std::make_shared<const Fitted>(std::move(fitted)));
}

}  // namespace detail

void Model::save(const std::filesystem::path& path) const {
  detail::replace_file(path, detail::savable_bytes(*this));
}

void Model::save(std::ostream& stream) const {
  if (!(stream << detail::savable_bytes(*this)).flush()) {
    throw std::ios_base::failure("could not write the model to the stream");
  }
}

Model load(std::istream& stream) {
  return detail::model_from_bytes(detail::read_envelope(detail::kModel, stream), {});
}

Model load(const std::filesystem::path& path) {
  std::ifstream stream = detail::open_file(path);
  Model model = load(stream);
  detail::require_intact(stream.peek() == EOF, "bytes follow its end");
  return model;
}

}  // namespace orkcca
