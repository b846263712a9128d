// The choices that follow the data. None looks at how the rows of the views pair up, so permutation
// tests stay valid, and each comes from sums that chunks of rows can merge.
#pragma once

#include "base/types.hpp"
#include "base/workers.hpp"

namespace orkcca::detail {

/// Whether columns with these standard deviations are better standardised.
bool has_mixed_units(const Vector& deviations);

/// The regularization of a view of `cols` columns whose centred cross-products are root' root.
double linear_regularization(const Matrix& root, Index rows, Index cols, Workers& workers);

/// The regularization of a view whose centred Gram matrix has this trace.
double kernel_regularization(Penalty penalty, double trace, Index rows);

}  // namespace orkcca::detail
