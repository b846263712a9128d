#pragma once

#include <cstdint>

#include "base/input.hpp"

namespace orkcca::detail {

/// Counts the distinct rows of [X Y] while they are no more than its columns. Beyond that they
/// cannot limit its rank, and nothing is kept of them.
struct DistinctRows {
  std::vector<std::uint64_t> hashes;  ///< Ascending. Empty if there are more.

  static DistinctRows of(const Data& x, const Data& y, Workers& workers);
  DistinctRows merged(const DistinctRows& other, Index cols) const;
};

}  // namespace orkcca::detail
