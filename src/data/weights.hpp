// Weights of rows. An empty vector of them stands for all ones.
#pragma once

#include "data/input.hpp"

namespace orkcca::detail {

/// Their squares must add up in double precision.
inline constexpr double kLargestWeight = 1e100;

inline constexpr const char* kAllWeightsZero =
    "sample_weight is zero in all rows; give some row a positive weight";

/// How many rows there are, and how many they count for. Those of chunks add up.
struct SampleSize {
  SampleSize() = default;
  explicit SampleSize(Index count, const Vector& weights = {});

  Index rows = 0;
  double sum = 0, squares = 0;  ///< Of the weights.

  /// Kish's (1965): as many equal weights would give a mean the same variance.
  double effective() const { return sum * (sum / squares); }
  /// The n of all formulas. Whole weights count as copies, and weights that sum to 1 work too.
  double total() const { return std::max(sum, effective()); }
  /// What makes the weights sum to that.
  double scale() const { return total() / sum; }
  /// The length of a centred column of deviation 1, under those scaled weights.
  double unit_length() const { return std::sqrt(total() - 1); }

  SampleSize& operator+=(const SampleSize& other);
};

template <class Archive>
void fields(Archive& archive, SampleSize& size) {
  archive(size.rows, size.sum, size.squares);
}

inline Vector weights_of(const Dataset& data) {
  return Eigen::Map<const Vector>(data.weights().data(), count_of(data.weights()));
}
inline SampleSize size_of(const Dataset& data) { return SampleSize(data.rows(), weights_of(data)); }

/// The weights of some rows, or none.
inline Vector weights_in(const Vector& weights, Index first, Index count) {
  return weights.size() > 0 ? Vector(weights.segment(first, count)) : weights;
}
inline Vector or_ones(const Vector& weights, Index rows) {
  return weights.size() > 0 ? weights : Vector::Ones(rows);
}

/// Its counted_rows() alone. Refuses weights that are all 0.
Dataset counted(const Dataset& data);

}  // namespace orkcca::detail
