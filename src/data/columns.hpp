#pragma once

#include "data/weights.hpp"

namespace orkcca::detail {

/// The standard deviations of columns whose deviations from `mean` have lengths `spread`. A column
/// that varies by no more than its own rounding is constant, and gets 0.
Vector deviation_above_rounding(const Vector& spread, const Vector& mean, const Vector& epsilons,
                                const SampleSize& size);
double deviation_above_rounding(double spread, double mean, double epsilon, const SampleSize& size);

/// The deviation in each column that may be no more than rounding, and so counts for no rank.
Vector noise_of(const Vector& deviation, const Vector& mean, const Vector& epsilons);
double noise_of(double deviation, double mean, double epsilon);

/// What columns of these deviations are multiplied by to give features. A constant one drops out.
inline Vector units_of(const Vector& deviation, bool standardize) {
  return standardize ? inverse_or_zero(deviation) : Vector((deviation.array() > 0).cast<double>());
}

/// A difference of sums of squares keeps twelve digits down to this share of the larger.
inline constexpr double kSafeDifference = 1e-3;

/// Mergeable statistics of each column of a view.
struct Columns {
  SampleSize size;
  Names names;
  /// The mean is anchor + offset, kept apart so that a large mean costs no digits.
  Vector anchor, offset;
  Vector spread;           ///< The length of the weighed deviations from the mean.
  Vector lowest, highest;  ///< Of sparse rows, those of their entries and zeros.
  Vector epsilons;         ///< The coarsest precision in which the column came.

  static Columns of(const Data& data, Workers& workers, const Vector& weights = {});
  void merge(const Columns& other);

  Index count() const { return anchor.size(); }
  Vector mean() const { return anchor + offset; }
  Vector deviation() const { return deviation_above_rounding(spread, mean(), epsilons, size); }
  /// Whether the other rows have the same number and, to a millionth of a deviation, means.
  bool matches(Index other_rows, const Vector& other_mean) const;
  /// rows = (rows - mean) * factors
  void center_and_scale(RowMatrix& block, const Vector& factors) const;
};

template <class Archive>
void fields(Archive& archive, Columns& columns) {
  archive(columns.size, columns.names, columns.anchor, columns.offset, columns.spread,
          columns.lowest, columns.highest, columns.epsilons);
}

}  // namespace orkcca::detail
