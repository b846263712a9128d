#pragma once

#include <functional>
#include <initializer_list>
#include <utility>

#include "orkcca/data.hpp"

namespace orkcca {

/// Gives the views of all rows anew, but for any labels, from a preparation that has learnt from
/// these rows alone. Threads call it at once.
using Preparation = std::function<std::vector<Data>(const std::vector<Index>& training_rows)>;

/// The name of the view that holds a Dataset's labels. It comes last, also after a list.
inline constexpr const char* kLabels = "(labels)";

/// Any number of views of the same objects, in a list or by name:
///   Dataset{genes, proteins, images}
///   Dataset{{"genes", genes}, {"proteins", proteins}}
///   Dataset::pair(x, y).with_weights(weights).with_confounds(age_and_site)
class ORKCCA_API Dataset {
 public:
  /// Throws InvalidInput at an empty view, at views of unequal length and at a repeated name.
  Dataset(std::vector<Data> views, std::vector<std::string> names = {});
  Dataset(std::initializer_list<Data> views);
  Dataset(std::initializer_list<std::pair<std::string, Data>> named_views);

  /// The views X and Y, as the calls for two views take them.
  static Dataset pair(const Data& x, const Data& y);

  /// One weight for each row, in a column. A whole number counts as so many copies of the row.
  /// Throws InvalidInput at one that is negative or not finite.
  Dataset with_weights(const Data& weights) const;
  /// What to regress out of every view.
  Dataset with_confounds(const Data& confounds) const;
  /// One more view, which MultiCCA links the others to. A column that has levels becomes an
  /// indicator for each class; numbers stay as they are.
  Dataset with_labels(const Data& labels) const;
  Dataset with_labels(const std::vector<std::string>& class_of_each_row) const;
  /// For views that were imputed or otherwise prepared. Tuning and the bootstrap then prepare them
  /// again in each fold or resample.
  Dataset with_preparation(Preparation preparation) const;

  /// As that preparation gives them, or as they are.
  Dataset prepared_on(const std::vector<Index>& training_rows) const;
  /// Other views of the same rows, under the same names.
  Dataset with_views(std::vector<Data> views) const;
  /// With their weights and confounds, and no preparation.
  Dataset take_rows(const std::vector<Index>& rows) const;

  /// Empty if all rows count alike.
  const std::vector<double>& weights() const;
  /// Those whose weight is neither 0 nor lost in rounding beside the largest.
  std::vector<Index> counted_rows() const;
  const std::optional<Data>& confounds() const { return confounds_; }
  bool has_labels() const { return names_.back() == kLabels; }
  bool has_preparation() const { return preparation_ != nullptr; }

  Index size() const { return static_cast<Index>(views_.size()); }
  Index rows() const { return views_[0].rows(); }
  const Data& operator[](Index view) const { return views_[view]; }
  /// One for each view. They are empty strings if the views came in a list.
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<Data> views_;
  std::vector<std::string> names_;
  std::shared_ptr<const std::vector<double>> weights_;
  std::optional<Data> confounds_;
  Preparation preparation_;
};

namespace detail {
/// What error messages call one of the views of these names.
ORKCCA_API std::string view_label(const std::vector<std::string>& view_names, Index view);
/// Refuses no views, a repeated name, and a mix of names and empty ones.
ORKCCA_API void check_view_names(const std::vector<std::string>& view_names);
/// Where the views of the names `given` are among those `known`. A known view that has no name goes
/// by its position. Given views that have none must be all the known ones, with or without labels.
ORKCCA_API std::vector<Index> positions(const std::vector<std::string>& known,
                                        const std::vector<std::string>& given);
}  // namespace detail

}  // namespace orkcca
