// Reading and checking the caller's tables.
#pragma once

#include <string>

#include "base/types.hpp"
#include "base/workers.hpp"
#include "orkcca/dataset.hpp"

namespace orkcca::detail {

/// X and Y
const Names& pair_names();

/// Where each view's columns start among those of all, and last where they end.
Indices column_starts(const Dataset& data);
/// Writes rows [first, first + count) of all views side by side, unchecked.
void read_joined(const Dataset& data, Index first, Index count, double* out, Index stride);

/// How many rows of this width to read at a time, so that they stay in the cache.
Index rows_per_block(Index cols);

/// The precision in which each column came.
Vector epsilons_of(const Data& data);

/// Rows [first, first + count); an error gives the place of the first NaN or infinity.
RowMatrix read_rows(const Data& data, Index first, Index count);
/// All of them, into fresh row-major storage.
void read_into(const Data& data, double* rows, Workers& workers);
RowMatrix read_all(const Data& data, Workers& workers);

/// The numbers alone, owned, unchecked, and sparse if they were.
Data copy_of(const Data& data);
/// Rows [first, first + count), not yet read.
Data rows_in(const Data& data, Index first, Index count);

bool has_sparse(const Dataset& data);

void require_finite(const Data& data, Workers& workers);
void require_not_empty(const Data& data);
/// Names are compared when both sides have them.
void require_columns(const std::string& name, Index cols, const Names& names, Index expected_cols,
                     const Names& expected_names);
void require_square(const Data& data);
/// `tolerance` is relative to the largest entry.
void require_symmetric(const Eigen::Ref<const RowMatrix>& matrix, const std::string& name,
                       double tolerance);

}  // namespace orkcca::detail
