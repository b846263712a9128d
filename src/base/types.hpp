#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "base/memory.hpp"
#include "orkcca/options.hpp"

namespace orkcca::detail {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;
using Indices = std::vector<Index>;
using Names = std::vector<std::string>;

/// One for each view.
template <class T>
using ByView = std::vector<T>;

inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

inline constexpr double kSingleEpsilon = std::numeric_limits<float>::epsilon();

enum class Precision { full, single };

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

/// make(0), ..., make(count - 1)
template <class Make>
auto collect(Index count, const Make& make) {
  std::vector<decltype(make(count))> made;
  made.reserve(count);
  for (Index i = 0; i < count; ++i) made.push_back(make(i));
  return made;
}

/// Where each of several blocks starts, side by side, and last where they end.
inline Indices starts_of(const Indices& sizes) {
  Indices starts(sizes.size() + 1);
  std::partial_sum(sizes.begin(), sizes.end(), starts.begin() + 1);
  return starts;
}

/// The positions of the values over 0, each plus `first`.
inline Indices positive_among(const Vector& values, Index first = 0) {
  Indices found;
  for (Index j = 0; j < values.size(); ++j) {
    if (values[j] > 0) found.push_back(first + j);
  }
  return found;
}

/// 1 / value, and 0 where that would overflow: a constant column drops out.
inline Vector inverse_or_zero(const Vector& values) {
  return values.unaryExpr([](double value) { return value > 1e-307 ? 1 / value : 0.0; });
}

/// A length that neither overflows nor underflows on the way. Eigen's stableNorm() is slower, and
/// in 3.4 trips its own assertion under 64-byte alignment.
inline double length(const Eigen::Ref<const Vector>& vector) {
  const double plain = vector.norm();
  if (plain > 1e-140 && plain < 1e140) return plain;
  const double largest = vector.size() > 0 ? vector.cwiseAbs().maxCoeff() : 0;
  return largest > 0 ? largest * (vector / largest).norm() : plain;
}

inline Vector column_norms(const Eigen::Ref<const Matrix>& matrix) {
  Vector norms(matrix.cols());
  for (Index j = 0; j < matrix.cols(); ++j) norms[j] = length(matrix.col(j));
  return norms;
}

inline Vector column_dots(const Matrix& a, const Matrix& b) {
  return a.cwiseProduct(b).colwise().sum();
}

inline void append_columns(Matrix& matrix, const Eigen::Ref<const Matrix>& more) {
  matrix.conservativeResize(more.rows(), matrix.cols() + more.cols());
  matrix.rightCols(more.cols()) = more;
}

inline Matrix stacked(const Matrix& top, const Matrix& bottom) {
  Matrix both(top.rows() + bottom.rows(), bottom.cols());
  both.topRows(top.rows()) = top;
  both.bottomRows(bottom.rows()) = bottom;
  return both;
}

inline Matrix take_columns(const Matrix& matrix, const Indices& columns) {
  Matrix taken(matrix.rows(), count_of(columns));
  for (Index j = 0; j < taken.cols(); ++j) taken.col(j) = matrix.col(columns[j]);
  return taken;
}

template <class Dense>
Dense take_rows(const Dense& matrix, const Indices& rows) {
  Dense taken(count_of(rows), matrix.cols());
  prefer_huge_pages(taken.data(), taken.size());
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
