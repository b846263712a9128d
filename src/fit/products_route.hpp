#pragma once

#include "fit/features.hpp"

namespace orkcca::detail {

/// Linear views with more rows than columns, from their cross-products. Where those lose digits
/// that count, it takes the linear route.
std::unique_ptr<Features> products_route(const Dataset& data, const Settings& settings,
                                         bool may_use_single, Workers& workers);

}  // namespace orkcca::detail
