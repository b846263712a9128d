#pragma once

#include "features/cross_products.hpp"

namespace orkcca::detail {

struct CenteredRoot {
  Vector mean;
  Matrix root;  ///< root' root is the centred cross-products. It is no taller than it is wide.
};

/// By the cheapest way that keeps the digits, which starts from the `products` in full precision if
/// there are any. Throws at NaN and infinity.
CenteredRoot centered_root(const ShiftedRows& source, const std::optional<CrossProducts>& products,
                           Workers& workers);

}  // namespace orkcca::detail
