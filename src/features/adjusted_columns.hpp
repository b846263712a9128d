#pragma once

#include "data/adjustment.hpp"
#include "data/columns.hpp"

namespace orkcca::detail {

/// A linear view that is read a block of columns at a time, which also gives their statistics. Its
/// features F are its adjusted columns, each times its unit. It keeps a reference to the
/// adjustment.
class AdjustedColumns {
 public:
  AdjustedColumns(const Data& data, const Adjustment& adjustment);

  /// All of F, in one pass. Throws at NaN and infinity, and at squares that are out of range.
  Matrix features(bool standardize, Workers& workers);

  Vector mean, deviation, noise, units;
  Matrix slopes;  ///< On the adjustment's confounds.

 protected:
  /// How many columns are read at a time. With the padding, a row of them is an odd number of cache
  /// lines, which spreads a column over the whole cache.
  static constexpr Index kColumns = 128;

  static RowMatrix read_columns(const Data& data, Index first, Index count);
  /// Sets the statistics of the columns from `first` on. Returns whether the squares are in range.
  bool adjust(Index first, Out block, Workers& workers);

  Data data_;
  const Adjustment* adjustment_;
};

}  // namespace orkcca::detail
