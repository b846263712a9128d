#pragma once

#include "base/workers.hpp"
#include "linalg/strided.hpp"

namespace orkcca::detail {

/// Writes the distances of `count` rows from `first` on to all before them and to themselves. `out`
/// is row-major, with room for whole panels.
using Distances = std::function<void(Index first, Index count, Out out)>;

/// The median of the nonzero distances between rows, where row i stands for counts[i] equal ones.
/// 0 if there are none.
double median_distance(const Distances& between, const Vector& counts, Workers& workers);

}  // namespace orkcca::detail
