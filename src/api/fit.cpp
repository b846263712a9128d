#include "fit/fit.hpp"

namespace orkcca {

using namespace detail;

void validate(const Options& options, const Names& view_names) {
  // Without names, there are as many views as the options speak of.
  std::size_t views = 2;
  if (const auto* multi = std::get_if<MultiCcaOptions>(&options)) {
    views = std::max({views, multi->views.size(), multi->links.size()});
  }
  [[maybe_unused]] const Settings checked(options, view_names.empty() ? Names(views) : view_names);
}

Model fit(const Dataset& data, const Options& options, const Run& run) {
  const Settings settings(options, data.names());
  Workers workers(run, is_brief(data, settings));
  return fit(data, settings, workers);
}

Model fit(const Data& x, const Data& y, const Options& options, const Run& run) {
  return fit(Dataset::pair(x, y), options, run);
}

}  // namespace orkcca
