// Products of a view's centred columns with matrices that are at hand, in one pass.
#pragma once

#include "data/weights.hpp"
#include "linalg/strided.hpp"

namespace orkcca::detail {

/// diag(factors) (columns - mean)' matrix
struct ColumnProduct {
  In matrix;
  Vector factors;
};

/// Those that give the correlations of columns of these deviations with adjusted unit vectors, each
/// given as Adjustment::weighed() of it.
std::vector<ColumnProduct> correlations_with(const std::vector<In>& unit_vectors,
                                             const Vector& deviation, const SampleSize& size);

/// The threads share the columns, so it is meant for many of those.
std::vector<Matrix> column_products(const Data& data, const Vector& mean,
                                    const std::vector<ColumnProduct>& wanted, Workers& workers);

}  // namespace orkcca::detail
