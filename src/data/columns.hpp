#pragma once

#include "data/input.hpp"

namespace orkcca::detail {

/// The standard deviations of columns whose deviations from `mean` have lengths `spread`. A column
/// that varies by no more than its own rounding is constant, and gets 0.
Vector deviation_above_rounding(const Vector& spread, const Vector& mean, const Vector& epsilons,
                                Index rows);

/// The deviation in each column that may be no more than rounding, and so counts for no rank.
Vector noise_of(const Vector& deviation, const Vector& mean, const Vector& epsilons);

/// Mergeable statistics of each column of a view.
struct Columns {
  Index rows = 0;
  Names names;
  /// The mean is anchor + offset, kept apart so that a large mean costs no digits.
  Vector anchor, offset;
  Vector spread;  ///< The length of the deviations from the mean.
  Vector lowest, highest;
  Vector epsilons;  ///< The coarsest precision in which the column came.

  static Columns of(const Data& data, Workers& workers);
  void merge(const Columns& other);

  Index count() const { return anchor.size(); }
  Vector mean() const { return anchor + offset; }
  Vector deviation() const { return deviation_above_rounding(spread, mean(), epsilons, rows); }
  /// Whether the other rows have the same number and, to a millionth of a deviation, means.
  bool matches(Index other_rows, const Vector& other_mean) const;
  /// rows = (rows - mean) * factors
  void center_and_scale(RowMatrix& block, const Vector& factors) const;
};

template <class Archive>
void fields(Archive& archive, Columns& columns) {
  archive(columns.rows, columns.names, columns.anchor, columns.offset, columns.spread,
          columns.lowest, columns.highest, columns.epsilons);
}

}  // namespace orkcca::detail
