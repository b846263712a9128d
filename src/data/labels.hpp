// Labels as one more view.
#pragma once

#include "data/input.hpp"

namespace orkcca::detail {

/// How many of these views are not the labels.
inline Index count_unlabelled(const Names& view_names) {
  return count_of(view_names) - (!view_names.empty() && view_names.back() == kLabels);
}

/// A column of positions among the classes, which are its levels.
Data coded(const Names& class_of_each_row);

/// Numbers as they are or, for a column with levels, an indicator under the name of each class.
Data as_view(const Data& labels);

/// Refuses classes that can teach nothing: a single one, or one for each row.
void require_usable_classes(const Data& view);

/// A view of classes with the indicators of a fit. Refuses a class that it did not have.
Data in_classes(const Data& view, const Names& classes);

}  // namespace orkcca::detail
