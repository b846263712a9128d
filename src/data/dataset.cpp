#include "orkcca/dataset.hpp"

#include "base/check.hpp"
#include "data/labels.hpp"
#include "data/weights.hpp"

namespace orkcca {

using namespace detail;

Dataset::Dataset(std::vector<Data> views, Names names)
    : views_(std::move(views)), names_(std::move(names)) {
  require(names_.empty() || count_of(names_) == size(), names_.size(), " names were given for ",
          size(), " views");
  names_.resize(views_.size());
  check_view_names(names_);
  for (Index view = 0; view < size(); ++view) {
    Data& data = views_[view];
    if (!names_[view].empty() || data.label().empty()) data = data.called(view_label(names_, view));
    require_not_empty(data);
    require(data.rows() == rows(), views_[0].label(), " has ", rows(), " rows and ", data.label(),
            " has ", data.rows(), "; the views must hold the same samples, one per row");
  }
}

Dataset::Dataset(std::initializer_list<Data> views) : Dataset(std::vector<Data>(views)) {}

Dataset::Dataset(std::initializer_list<std::pair<std::string, Data>> named_views) {
  std::vector<Data> views;
  Names names;
  for (const auto& [name, data] : named_views) {
    names.push_back(name);
    views.push_back(data);
  }
  *this = Dataset(std::move(views), std::move(names));
}

Dataset Dataset::pair(const Data& x, const Data& y) {
  return Dataset(std::vector<Data>{x, y}, pair_names());
}

Dataset Dataset::with_weights(const Data& weights) const {
  require(weights.rows() == rows() && weights.cols() == 1, "sample_weight must hold one weight ",
          "for each of the ", rows(), " rows; it has shape (", weights.rows(), ", ", weights.cols(),
          ")");
  std::vector<double> values(rows());
  weights.read(0, rows(), values.data(), 1);
  for (Index i = 0; i < rows(); ++i) {
    if (values[i] >= 0 && values[i] < kLargestWeight) continue;
    throw InvalidInput(text("sample_weight is ",
                            std::isnan(values[i]) ? "missing (NaN)"
                            : values[i] < 0       ? text("negative (", values[i], ")")
                                                  : text("too large or infinite (", values[i], ")"),
                            " at row ", weights.row_number(i), "; give 0 to leave a row out"));
  }
  const double largest = *std::max_element(values.begin(), values.end());
  require(largest == 0 || largest > 1 / kLargestWeight,
          "sample_weight is too small for double precision: its largest is ", largest,
          "; rescale it");
  Dataset result = *this;
  const bool ones = std::all_of(values.begin(), values.end(), [](double w) { return w == 1; });
  result.weights_ = ones ? nullptr : std::make_shared<const std::vector<double>>(std::move(values));
  return result;
}

Dataset Dataset::with_confounds(const Data& confounds) const {
  Dataset result = *this;
  require_not_empty(result.confounds_.emplace(confounds.called("confounds")));
  require(confounds.rows() == rows(), "confounds has ", confounds.rows(), " rows and ",
          views_[0].label(), " has ", rows());
  return result;
}

Dataset Dataset::with_labels(const Data& labels) const {
  std::vector<Data> views(views_.begin(), views_.begin() + count_unlabelled(names_));
  Names names(names_.begin(), names_.begin() + count_of(views));
  views.push_back(as_view(labels.called("y")));
  names.push_back(kLabels);
  const Dataset checked(std::move(views), std::move(names));
  Dataset result = *this;
  result.views_ = checked.views_;
  result.names_ = checked.names_;
  return result;
}

Dataset Dataset::with_labels(const Names& class_of_each_row) const {
  return with_labels(coded(class_of_each_row));
}

Dataset Dataset::with_preparation(Preparation preparation) const {
  Dataset result = *this;
  result.preparation_ = std::move(preparation);
  return result;
}

Dataset Dataset::prepared_on(const Indices& training_rows) const {
  if (!preparation_) return *this;
  std::vector<Data> views = preparation_(training_rows);
  if (has_labels()) views.push_back(views_.back());
  return with_views(std::move(views));
}

Dataset Dataset::with_views(std::vector<Data> views) const {
  Dataset result(std::move(views), names_);
  require(result.rows() == rows(), result[0].label(), " had ", rows(), " rows and now has ",
          result.rows());
  result.weights_ = weights_;
  result.confounds_ = confounds_;
  return result;
}

Dataset Dataset::take_rows(const Indices& rows) const {
  Dataset result(collect(size(), [&](Index view) { return views_[view].take_rows(rows); }), names_);
  if (confounds_) result.confounds_ = confounds_->take_rows(rows);
  if (!weights_) return result;
  return result.with_weights(detail::take_rows(weights_of(*this), rows));
}

Indices Dataset::counted_rows() const {
  const Vector weights = or_ones(weights_of(*this), rows());
  const double least = kEpsilon * kEpsilon * weights.maxCoeff();
  Indices kept;
  for (Index i = 0; i < weights.size(); ++i) {
    if (weights[i] > least) kept.push_back(i);
  }
  return kept;
}

const std::vector<double>& Dataset::weights() const {
  static const std::vector<double> none;
  return weights_ ? *weights_ : none;
}

std::string detail::view_label(const Names& view_names, Index view) {
  const std::string& name = view_names[view];
  if (name == kLabels) return "y";
  if (name == "X" || name == "Y") return name;
  return name.empty() ? "view " + std::to_string(view) : "view '" + name + "'";
}

void detail::check_view_names(const Names& view_names) {
  require(count_unlabelled(view_names) > 0, "no views were given");
  for (Index view = 0; view < count_unlabelled(view_names); ++view) {
    const std::string& name = view_names[view];
    require(name != kLabels, "the name '", name, "' is kept for the labels");
    require(name.empty() == view_names[0].empty(), "view ", name.empty() ? view : 0,
            " has an empty name; name all the views or none");
    require(name.empty() || std::count(view_names.begin(), view_names.end(), name) == 1,
            "the name '", name, "' is given to more than one view");
  }
}

Indices detail::positions(const Names& known, const Names& given) {
  check_view_names(given);
  const Index views = count_unlabelled(known), listed = count_unlabelled(given);
  require(listed == count_of(given) || views < count_of(known),
          "this model was fitted without labels; leave out y, or fit with it");
  require(!given[0].empty() || listed == views, "there are ", views,
          " views, and a list must hold them all; got ", listed,
          ". Give views by name to leave some out");
  return collect(count_of(given), [&](Index i) {
    if (i == listed) return views;
    if (given[i].empty()) return i;
    std::string labels;
    for (Index view = 0; view < views; ++view) {
      if (given[i] == (known[view].empty() ? std::to_string(view) : known[view])) return view;
      labels += (view > 0 ? ", " : "") + view_label(known, view);
    }
    throw InvalidInput(text("there is no view '", given[i], "', only ", labels));
  });
}

}  // namespace orkcca
