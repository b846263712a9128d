#pragma once

#include <initializer_list>
#include <utility>

#include "orkcca/data.hpp"

namespace orkcca {

/// Any number of views of the same objects, in a list or by name:
///   Dataset{genes, proteins, images}
///   Dataset{{"genes", genes}, {"proteins", proteins}}
class ORKCCA_API Dataset {
 public:
  /// Throws InvalidInput at an empty view, at views of unequal length and at a repeated name.
  Dataset(std::vector<Data> views, std::vector<std::string> names = {});
  Dataset(std::initializer_list<Data> views);
  Dataset(std::initializer_list<std::pair<std::string, Data>> named_views);

  /// The views X and Y, as the calls for two views take them.
  static Dataset pair(const Data& x, const Data& y);

  Index size() const { return static_cast<Index>(views_.size()); }
  Index rows() const { return views_[0].rows(); }
  const Data& operator[](Index view) const { return views_[view]; }
  /// One for each view. They are empty strings if the views came in a list.
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<Data> views_;
  std::vector<std::string> names_;
};

namespace detail {
/// What error messages call one of the views of these names.
ORKCCA_API std::string view_label(const std::vector<std::string>& view_names, Index view);
/// Refuses no views, a repeated name, and a mix of names and empty ones.
ORKCCA_API void check_view_names(const std::vector<std::string>& view_names);
/// Where the views of the names `given` are among those `known`. A known view that has no name goes
/// by its position. Given views that have none must be all the known ones.
ORKCCA_API std::vector<Index> positions(const std::vector<std::string>& known,
                                        const std::vector<std::string>& given);
}  // namespace detail

}  // namespace orkcca
