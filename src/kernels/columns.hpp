#pragma once

#include "base/input.hpp"

namespace orkcca::detail {

/// The standard deviations of columns whose deviations from `mean` have lengths `spread`. A column
/// that varies by no more than its own rounding is constant, and gets 0.
Vector deviation_above_rounding(const Vector& spread, const Vector& mean, Index rows);

/// Mergeable statistics of each column of a view.
struct Columns {
  Index rows = 0;
  Names names;
  /// The mean is anchor + offset, kept apart so that a large mean costs no digits.
  Vector anchor, offset;
  Vector spread;  ///< The length of the deviations from the mean.
  Vector lowest, highest;

  static Columns of(const Data& data, const char* name, Workers& workers);
  void merge(const Columns& other);

  Index count() const { return anchor.size(); }
  Vector mean() const { return anchor + offset; }
  Vector deviation() const { return deviation_above_rounding(spread, mean(), rows); }
  /// rows = (rows - mean) * factors
  void center_and_scale(RowMatrix& block, const Vector& factors) const;
};

template <class Archive>
void fields(Archive& archive, Columns& columns) {
  archive(columns.rows, columns.names, columns.anchor, columns.offset, columns.spread,
          columns.lowest, columns.highest);
}

}  // namespace orkcca::detail
