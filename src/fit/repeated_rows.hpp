#pragma once

#include "features/scatter.hpp"

namespace orkcca::detail {

/// How many rows stand against the ranks of two views: the distinct ones, where copies of a few
/// records would force correlations of 1. Rows of categories or of shared columns repeat by nature,
/// and their 1 can be real, so there all rows count.
Index independent_rows(const Scatter& scatter, const PerView<Index>& views,
                       const PerView<Index>& ranks, Workers& workers);

}  // namespace orkcca::detail
