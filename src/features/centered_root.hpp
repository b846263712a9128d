#pragma once

#include "features/shifted_rows.hpp"

namespace orkcca::detail {

struct CenteredRoot {
  Vector mean;
  Matrix root;  ///< root' root is the centred cross-products. It is no taller than it is wide.
};

/// By the cheapest way that keeps the digits. Throws at NaN and infinity.
CenteredRoot centered_root(const ShiftedRows& source, Workers& workers);

}  // namespace orkcca::detail
