#pragma once

#include <cstdint>

#include "data/input.hpp"

namespace orkcca::detail {

/// Counts the distinct rows of all views side by side while they are no more than the columns.
/// Beyond that they cannot limit the rank, and nothing is kept of them.
struct DistinctRows {
  std::vector<std::uint64_t> hashes;  ///< Ascending. Empty if there are more.

  static DistinctRows of(const Dataset& data, Workers& workers);
  DistinctRows merged(const DistinctRows& other, Index cols) const;
};

}  // namespace orkcca::detail
