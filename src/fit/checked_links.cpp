#include "fit/checked_links.hpp"

#include "base/check.hpp"
#include "data/labels.hpp"

namespace orkcca::detail {
namespace {

/// The views that a path of links leads to from `start`, itself first.
Indices reachable(const Matrix& weights, Index start) {
  Indices found{start};
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (Index view = 0; view < weights.rows(); ++view) {
      if (weights(found[i], view) > 0 && std::find(found.begin(), found.end(), view) == found.end())
        found.push_back(view);
    }
  }
  return found;
}

/// Links among all views but the last, or none, and then one of 1 from each to the last.
std::vector<std::vector<double>> with_links_to_labels(std::vector<std::vector<double>> links,
                                                      Index views) {
  links.resize(views - 1, std::vector<double>(views - 1));
  for (std::vector<double>& row : links) row.push_back(1);
  links.emplace_back(views, 1.0).back() = 0;
  return links;
}

}  // namespace

Links checked_links(std::vector<std::vector<double>> given, const Names& view_names) {
  const Index views = count_of(view_names), unlabelled = count_unlabelled(view_names);
  if (unlabelled < views && (given.empty() || count_of(given) == unlabelled)) {
    given = with_links_to_labels(std::move(given), views);
  }
  if (given.empty()) return Links::complete(views);
  const auto label = [&](Index view) { return view_label(view_names, view); };
  require(count_of(given) == views, "links must have a row for each of the ", views,
          " views; it has ", given.size());
  Matrix weights(views, views);
  for (Index a = 0; a < views; ++a) {
    require(count_of(given[a]) == views, "links must have a column for each of the ", views,
            " views; the row of ", label(a), " has ", given[a].size());
    for (Index b = 0; b < views; ++b) {
      const double weight = weights(a, b) = given[a][b];
      require(weight >= 0 && std::isfinite(weight),
              "links must be finite and not negative; that from ", label(a), " to ", label(b),
              " is ", weight);
      // Computed weights, such as correlations, may differ by rounding.
      require(b >= a || std::abs(weight - weights(b, a)) <= 1e-12 * weight,
              "links must be symmetric; that from ", label(a), " to ", label(b), " is ", weight,
              ", and the one back is ", given[b][a]);
      if (b < a) weights(b, a) = weight;
    }
  }
  if (weights.maxCoeff() > 0) weights /= weights.maxCoeff();
  const Indices connected = reachable(weights, 0);
  for (Index view = 0; count_of(connected) < views && view < views; ++view) {
    require(reachable(weights, view).size() > 1, "links leave ", label(view),
            " unconnected; link it to another view, or leave it out");
  }
  for (Index view = 0; view < views; ++view) {
    require(std::find(connected.begin(), connected.end(), view) != connected.end(), "links leave ",
            label(view), " unconnected to ", label(0),
            "; link the two groups of views, or fit each on its own");
  }
  return Links(weights);
}

}  // namespace orkcca::detail
