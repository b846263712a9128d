#include "data/labels.hpp"

#include <set>

#include "base/check.hpp"
#include "data/design.hpp"

namespace orkcca::detail {
namespace {

/// 2 GB of indicators.
constexpr double kMostIndicators = 2.5e8;

/// Indicators have levels of their own, which tells them from numbers.
bool holds_classes(const Data& labels) {
  const auto& levels = labels.levels();
  return std::any_of(levels.begin(), levels.end(), [](auto& own) { return !own.empty(); });
}

Vector class_sizes(const Data& view) { return read_rows(view, 0, view.rows()).colwise().sum(); }

}  // namespace

Data coded(const Names& class_of_each_row) {
  const std::set<std::string> distinct(class_of_each_row.begin(), class_of_each_row.end());
  const Names classes(distinct.begin(), distinct.end());
  Vector codes(class_of_each_row.size());
  for (Index i = 0; i < codes.size(); ++i) {
    require(!class_of_each_row[i].empty(), "y has no label at row ", i,
            "; fill it in, or drop that row");
    codes[i] = real(std::lower_bound(classes.begin(), classes.end(), class_of_each_row[i]) -
                    classes.begin());
  }
  return Data(std::move(codes)).with_levels({classes});
}

Data as_view(const Data& labels) {
  require_not_empty(labels);
  if (!holds_classes(labels)) return labels;
  require(labels.cols() == 1, "y must hold one column of classes, or numbers; it has ",
          labels.cols(), " columns");
  const Names& classes = labels.levels()[0];
  require<TooLarge>(real(labels.rows()) * real(count_of(classes)) < kMostIndicators, "y has ",
                    classes.size(), " classes, too many for an indicator each; if it holds ",
                    "measurements, pass them as floats");
  return Design::of(labels).expand(labels).named(classes).with_levels(
      std::vector<Names>(classes.size(), {"no", "yes"}));
}

void require_usable_classes(const Data& view) {
  if (!holds_classes(view)) return;
  const Indices present = positive_among(class_sizes(view));
  require(present.size() > 1, "y has only one class, '", view.names()[present[0]],
          "'; labels need at least two");
  require(count_of(present) < view.rows(), "each of the ", view.rows(), " rows has a class of its ",
          "own in y; pass measurements as floats, and no identifiers");
}

Data in_classes(const Data& view, const Names& classes) {
  if (!holds_classes(view) || view.names() == classes) return view;
  const RowMatrix given = read_rows(view, 0, view.rows());
  RowMatrix indicators = RowMatrix::Zero(view.rows(), count_of(classes));
  for (const Index j : positive_among(class_sizes(view))) {
    const Index at = std::find(classes.begin(), classes.end(), view.names()[j]) - classes.begin();
    require(at < indicators.cols(), "y has the class '", view.names()[j],
            "', which no training row had");
    indicators.col(at) = given.col(j);
  }
  return Data(std::move(indicators)).named(classes);
}

}  // namespace orkcca::detail
