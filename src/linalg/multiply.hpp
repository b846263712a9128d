// Matrix products on one thread, cut to the caches as by Goto and van de Geijn (2008).
#pragma once

#include "linalg/panels.hpp"

namespace orkcca::detail {

/// So many rows of a run of panels stay in a core's own cache. They are whole tiles in both
/// precisions.
inline constexpr Index kCachedRows = 192;

/// c += alpha a b, for column-major c. A large factor beside a thin one is read where it lies:
/// packing it, as BLAS and Eigen do, would take longer than multiplying it.
void multiply(const Simd& simd, double alpha, In a, In b, Out c);

/// Rows [i, i + height) and columns [j, j + width) of the lower triangle of c += alpha p' p, for
/// column-major c. Both ranges start a panel.
template <class T>
void multiply_self(const Simd& simd, double alpha, const Packed<T>& p, Index i, Index height,
                   Index j, Index width, Out c);

}  // namespace orkcca::detail
