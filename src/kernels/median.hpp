#pragma once

#include "base/types.hpp"
#include "base/workers.hpp"
#include "simd/simd.hpp"

namespace orkcca::detail {

/// The median of the nonzero distances between rows, where row i stands for counts[i] equal ones.
/// 0 if there are none.
double median_distance(const RowMatrix& rows, const Vector& counts, Pairing distance,
                       Workers& workers);

}  // namespace orkcca::detail
