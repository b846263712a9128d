#pragma once

#include "features/adjusted_columns.hpp"

namespace orkcca::detail {

/// A linear view that is known by its Gram matrix, and never copied whole.
class WideView : public AdjustedColumns {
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

  Matrix gram;  ///< Empty if squares overflow or underflow.

 private:
  void scan(bool standardize, Workers& workers);
  RowMatrix read_centered(const Data& rows, Index first, Index count) const;
  Matrix sparse_products(const Data* rows, Workers& workers) const;
};

}  // namespace orkcca::detail
