#pragma once

#include "base/workers.hpp"
#include "linalg/panels.hpp"

namespace orkcca::detail {

/// Touching fresh memory costs as much as many products do, so these share that among the threads.
Matrix filled(Index rows, Index cols, Workers& workers,
              const std::function<void(Index column, Eigen::Ref<Vector>)>& fill);
Matrix copy_of(const Matrix& matrix, Workers& workers);
Matrix zeros(Index rows, Index cols, Workers& workers);
/// A multiple of the identity, with zeros in the upper triangle only next to the diagonal.
Matrix lower_identity(Index size, double diagonal, Workers& workers);

/// c += alpha a b
void add_product(double alpha, In a, In b, Out c, Workers& workers);
Matrix product(In a, In b, Workers& workers);
/// Takes from the columns their part in an orthonormal basis, and returns its coordinates.
Matrix project_off(In basis, Out columns, Workers& workers);

/// The lower triangle of c += alpha a a', for column-major c.
void add_self_product(double alpha, In a, Out c, Workers& workers);
/// The same from single precision. Only runs of kRunDepth terms are summed in it.
void add_self_product(Strided<const float> a, Out c, Workers& workers);
/// The same for a = the runs' transposes, side by side.
template <class T>
void add_self_product(double alpha, const Packed<T>* runs, Index count, Out c, Workers& workers);
template <class T>
void add_self_product(double alpha, const Packed<T>& run, Out c, Workers& workers) {
  add_self_product(alpha, &run, 1, c, workers);
}
/// a a'
Matrix self_product(In a, Workers& workers);

/// Copies the lower triangle to the upper one.
void mirror_lower(Matrix& matrix, Workers& workers);

/// The sum of a `rows` x `cols` matrix over [0, total), where add(first, count, sum) adds one
/// piece of at most `step`. Threads share the work, in a fixed order, as far as `room` doubles
/// for partial sums allow.
Matrix sum_over(Index total, Index step, Index rows, Index cols, Workers& workers,
                const std::function<void(Index, Index, Matrix&)>& add, Index room = 1 << 21);

}  // namespace orkcca::detail
