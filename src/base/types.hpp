#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "orkcca/options.hpp"

namespace orkcca::detail {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;
using Indices = std::vector<Index>;

inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

inline Index ceil_div(Index count, Index by) { return (count + by - 1) / by; }
inline double real(Index count) { return static_cast<double>(count); }

template <class Container>
Index count_of(const Container& container) {
  return static_cast<Index>(container.size());
}

/// first, first + 1, ..., first + count - 1
inline Indices sequence(Index count, Index first = 0) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), first);
  return indices;
}

/// 1 / value, and 0 for 0: a constant column drops out.
inline Vector inverse_or_zero(const Vector& values) {
  return values.unaryExpr([](double value) { return value > 0 ? 1 / value : 0.0; });
}

/// Column lengths that neither overflow nor underflow on the way.
inline Vector column_norms(const Eigen::Ref<const Matrix>& matrix) {
  Vector norms(matrix.cols());
  for (Index j = 0; j < matrix.cols(); ++j) {
    norms[j] = matrix.col(j).norm();
    if (!(norms[j] > 1e-140 && norms[j] < 1e140)) norms[j] = matrix.col(j).stableNorm();
  }
  return norms;
}

inline void append_columns(Matrix& matrix, const Eigen::Ref<const Matrix>& more) {
  matrix.conservativeResize(more.rows(), matrix.cols() + more.cols());
  matrix.rightCols(more.cols()) = more;
}

inline Matrix take_columns(const Matrix& matrix, const Indices& columns) {
  Matrix taken(matrix.rows(), count_of(columns));
  for (Index j = 0; j < taken.cols(); ++j) taken.col(j) = matrix.col(columns[j]);
  return taken;
}

template <class Dense>
Dense take_rows(const Dense& matrix, const Indices& rows) {
  Dense taken(count_of(rows), matrix.cols());
  if constexpr (Dense::IsRowMajor) {
    for (Index i = 0; i < taken.rows(); ++i) taken.row(i) = matrix.row(rows[i]);
  } else {
    for (Index j = 0; j < taken.cols(); ++j) {
      for (Index i = 0; i < taken.rows(); ++i) taken(i, j) = matrix(rows[i], j);
    }
  }
  return taken;
}

inline Table to_table(const Matrix& matrix) {
  return {matrix.rows(), matrix.cols(), {matrix.data(), matrix.data() + matrix.size()}};
}

}  // namespace orkcca::detail
