#pragma once

#include <optional>

#include "features/shifted_rows.hpp"

namespace orkcca::detail {

/// The centred cross-products of all views side by side, from one pass over the rows.
struct CrossProducts {
  /// Nothing if they overflow or underflow. Throws at NaN and infinity.
  static std::optional<CrossProducts> of(const ShiftedRows& source, Precision precision,
                                         Workers& workers);

  Vector mean;  ///< Of the shifted rows.
  Matrix sums;
  /// The typical error of a sum over the lengths of its two columns. In single precision it is
  /// measured on the diagonal, where it is largest, against the same sums in double.
  double rounding = kEpsilon;
};

/// The products of some columns with others, each column times its factor.
Matrix scaled_products(const Matrix& sums, const Indices& rows, const Indices& cols,
                       const Vector& factors, Workers& workers);
/// The same of some columns among themselves, with zeros above the diagonal.
Matrix lower_products(const Matrix& sums, const Indices& columns, const Vector& factors,
                      Workers& workers);

}  // namespace orkcca::detail
