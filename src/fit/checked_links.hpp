#pragma once

#include "features/links.hpp"

namespace orkcca::detail {

/// The user's links between views of these names. Throws InvalidInput, naming the view.
Links checked_links(std::vector<std::vector<double>> given, const Names& view_names);

}  // namespace orkcca::detail
