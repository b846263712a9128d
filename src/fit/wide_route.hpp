#pragma once

#include "fit/features.hpp"

namespace orkcca::detail {

/// Linear views of which some have as many columns as rows, or more. Those go through their Gram
/// matrices, unless that would lose digits that count.
std::unique_ptr<Features> wide_route(const Dataset& data, const Settings& settings,
                                     Workers& workers);

}  // namespace orkcca::detail
