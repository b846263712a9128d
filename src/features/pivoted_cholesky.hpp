#pragma once

#include "base/random.hpp"
#include "data/adjustment.hpp"
#include "features/feature_map.hpp"
#include "kernels/training_kernel.hpp"

namespace orkcca::detail {

/// Grows L with K ~ L L' a block of columns at a time, without forming K.
///
/// K is taken about one training row, the anchor: k(a, b) - k(a, anchor) - k(anchor, b) +
/// k(anchor, anchor). That is a kernel with the same centred form, and with no large constant part.
class PivotedCholesky {
 public:
  /// Never pivots on what is under `floor` times the size of a row's kernel values. L is of the
  /// rows as they are, and all traces are under the adjustment's weights.
  PivotedCholesky(const TrainingKernel& kernel, const Adjustment& adjustment, double floor,
                  Workers& workers);

  /// Adds up to `most` columns, fewer where pivots would be unsafe or fall under `negligible`.
  void grow(Index most, double negligible, Workers& workers);

  const TrainingKernel& kernel() const { return kernel_; }
  Index rows() const { return kernel_.size(); }
  Index rank() const { return count_of(pivots_); }
  /// The trace of K - L L', without what is lost in rounding.
  double remainder() const { return remainder_; }
  /// What the remainder was at a lower rank.
  double remainder_at(Index rank) const;
  /// The trace of the centred K. It is too high by the part of the remainder that centring takes.
  double centered_trace() const { return centered_ + remainder_; }
  /// The trace of what may be lost in rounding.
  double noise() const { return noise_.dot(weights_); }
  /// No two values of the kernel differ by more.
  double range() const;
  /// How many pivots came before one that was under this share of its row's kernel values.
  Index rank_above(double share) const;

  /// Whether the pivots stopped well above rounding, as at the rank of repeated rows.
  bool ends_cleanly() const { return rank_above(1e-9) == rank(); }
  /// The likely trace of what no pivot can reach under the rounding.
  double hidden() const;

  /// The pivots, then the anchor.
  Indices basis_rows() const;
  NystromMap map() const { return map(rank()); }
  /// Of the first pivots alone.
  NystromMap map(Index count) const;
  /// Hands over L, after which neither grow() nor map() may be called until resume().
  Matrix release() { return std::move(factor_); }
  void resume(Matrix factor) { factor_ = std::move(factor); }

 private:
  Indices draw_candidates(Index count);
  Vector rounding_of(const Indices& rows, Matrix factor_rows, Workers& workers) const;
  void add_columns(const Indices& pivots, const Matrix& triangle, Workers& workers);

  const TrainingKernel& kernel_;
  Vector weights_;
  Matrix removed_;  ///< The adjustment takes |removed' column|^2 from a column's squared length.
  Index anchor_ = 0;
  Vector explained_;  ///< The squared length of each column.
  Vector to_anchor_, magnitude_, noise_, residual_;
  Matrix factor_;
  Indices pivots_;
  std::vector<double> pivot_shares_;
  double centered_ = 0;  ///< The squared length of the centred columns.
  double remainder_ = 0, deficit_ = 0;
  Random random_{0};
};

}  // namespace orkcca::detail
