#pragma once

#include "base/workers.hpp"
#include "linalg/strided.hpp"

namespace orkcca::detail {

inline constexpr Index kCachedColumns = 320;

/// c += alpha a b
void add_product(double alpha, In a, In b, Out c, Workers& workers);
Matrix product(In a, In b, Workers& workers);

/// The lower triangle of c += alpha a a', for column-major c.
void add_self_product(double alpha, In a, Out c, Workers& workers);
/// The same from single precision. Only the sums within this call are rounded to it.
void add_self_product(Strided<const float> a, Out c, Workers& workers);
/// The same for column-major `a` and `c` whose rows are whole panels, and whose upper triangle is
/// free. While they fit in the cache, that beats BLAS, which would repack `a` twice.
void add_padded_self_product(In a, Out c, Workers& workers);
/// a a'
Matrix self_product(In a, Workers& workers);

/// Copies the lower triangle to the upper one.
void mirror_lower(Matrix& matrix);

/// The sum of a `rows` x `cols` matrix over [0, total), where add(first, count, sum) adds one
/// piece of at most `step`. Threads share the work, in a fixed order, as far as `room` doubles
/// for partial sums allow.
Matrix sum_over(Index total, Index step, Index rows, Index cols, Workers& workers,
                const std::function<void(Index, Index, Matrix&)>& add, Index room = 1 << 21);

}  // namespace orkcca::detail
