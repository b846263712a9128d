#pragma once

#include "data/input.hpp"
#include "linalg/strided.hpp"

namespace orkcca::detail {

/// A linear view that is read a block of columns at a time, and never copied whole. Its features F
/// are its centred columns, each times its unit.
class WideView {
 public:
  /// Whether to standardise columns that have these deviations.
  using Standardizes = std::function<bool(const Vector& deviations)>;

  /// One pass finds the columns' statistics and the lower triangle of F F'. Throws at NaN and
  /// infinity.
  WideView(const Data& data, const Standardizes& standardizes, Workers& workers);
  /// Unscaled, where the whole of F F' is known. The pass is for the statistics alone.
  WideView(const Data& data, Matrix known_gram, Workers& workers);

  /// The products of other rows' features with F: a row for each.
  Matrix gram_with(const Data& rows, Workers& workers) const;

  Vector mean, deviation, units;
  Matrix gram;  ///< Empty if squares overflow or underflow.

 private:
  void scan(bool standardize, Workers& workers);
  /// Returns whether the squares are in range.
  bool center(Index first, Out block);
  RowMatrix read_centered(const Data& rows, Index first, Index count) const;

  Data data_;
};

}  // namespace orkcca::detail
