#pragma once

#include "fit/features.hpp"

namespace orkcca::detail {

/// The features of a sparse fit: each linear view's columns, and each kernel's whitened features.
/// With `in_rows` they are all held, in the data's own rows.
std::unique_ptr<Features> selection_route(const Dataset& data, const Settings& settings,
                                          bool in_rows, Workers& workers);

}  // namespace orkcca::detail
