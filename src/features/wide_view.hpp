#pragma once

#include "data/adjustment.hpp"
#include "data/columns.hpp"

namespace orkcca::detail {

/// A linear view that is read a block of columns at a time, and never copied whole. Its features F
/// are its adjusted columns, each times its unit. It keeps a reference to the adjustment.
class WideView {
 public:
  /// Whether to standardise columns that have these deviations.
  using Standardizes = std::function<bool(const Vector& deviations)>;

  /// One pass finds the columns' statistics and the lower triangle of F F'. Throws at NaN and
  /// infinity.
  WideView(const Data& data, const Adjustment& adjustment, const Standardizes& standardizes,
           Workers& workers);
  /// Unscaled, where the whole of F F' is known. The pass is for the statistics alone.
  WideView(const Data& data, const Adjustment& adjustment, Matrix known_gram, Workers& workers);
  /// For sparse rows that are residuals already, and whose statistics are known.
  WideView(const Data& data, const Adjustment& adjustment, const Columns& columns, bool standardize,
           Workers& workers);

  /// The products of other rows' features with those of the training rows, which are centred but
  /// neither weighed nor freed of confounds: a row for each.
  Matrix gram_with(const Data& rows, Workers& workers) const;

  Vector mean, deviation, noise, units;
  Matrix slopes;  ///< On the adjustment's confounds.
  Matrix gram;    ///< Empty if squares overflow or underflow.

 private:
  WideView(const Data& data, const Adjustment& adjustment);

  void scan(bool standardize, Workers& workers);
  /// Returns whether the squares are in range.
  bool adjust(Index first, Out block, Workers& workers);
  RowMatrix read_centered(const Data& rows, Index first, Index count) const;
  Matrix sparse_products(const Data* rows, Workers& workers) const;

  Data data_;
  const Adjustment* adjustment_;
};

}  // namespace orkcca::detail
