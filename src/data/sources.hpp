// Row sources that are made from others.
#pragma once

#include "base/types.hpp"
#include "base/workers.hpp"

namespace orkcca::detail {

using Source = std::shared_ptr<const RowSource>;

Source row_subset(Source whole, Indices rows);
Source column_subset(Source whole, Indices columns);
/// Keeps a matrix.
Source owning(RowMatrix rows);
/// rows - left right', worked out as it is read. Sparse rows stay sparse.
Data less_product(const Data& rows, Matrix left, const Matrix& right, const Workers& workers);

}  // namespace orkcca::detail
