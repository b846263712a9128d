// Reading and checking the caller's tables. `name` is what error messages call the table.
#pragma once

#include <string>

#include "base/types.hpp"
#include "base/workers.hpp"

namespace orkcca::detail {

using Views = PerView<const Data*>;
using Names = std::vector<std::string>;

/// How many rows of this width to read at a time, so that they stay in the cache.
Index rows_per_block(Index cols);

/// The precision in which each column came.
Vector epsilons_of(const Data& data);

/// Rows [first, first + count); an error gives the place of the first NaN or infinity.
RowMatrix read_rows(const Data& data, const char* name, Index first, Index count);
RowMatrix read_all(const Data& data, const char* name, Workers& workers);

void require_finite(const Data& data, const char* name, Workers& workers);
void require_not_empty(const Data& data, const char* name);
void require_paired(const Data& x, const Data& y);
/// Names are compared when both sides have them.
void require_columns(const char* name, Index cols, const Names& names, Index expected_cols,
                     const Names& expected_names);
void require_square(const Data& data, const char* name);
/// `tolerance` is relative to the largest entry.
void require_symmetric(const RowMatrix& matrix, const char* name, double tolerance);

}  // namespace orkcca::detail
