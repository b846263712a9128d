// Independent rows look like a series once they are sorted. This tells the two apart.
// `edges` cut the rows into stretches, from 0 to their number.
#pragma once

#include "base/types.hpp"
#include "base/workers.hpp"

namespace orkcca::detail {

/// Columns less their mean in each stretch, at variance 1, or 0 where they were constant.
Matrix standardized_within(Matrix columns, const Indices& edges);

/// Of each standardised column within the stretches, as 1 less half the mean squared difference.
Vector autocorrelations(const Matrix& columns, const Indices& edges, Index lag);

/// Whether the order of these standardised columns is all explained by sorting on one of them, or
/// by a few groups that follow one another or take turns. With `any_level`, steps count as groups
/// even if a gradual drift would fit as well.
bool are_merely_sorted(const PerView<Matrix>& columns, const Indices& edges, bool any_level,
                       Workers& workers);

}  // namespace orkcca::detail
