#pragma once

#include "features/distinct_rows.hpp"

namespace orkcca::detail {

/// The centred cross-products of all views side by side, held as a square root so that no digits
/// are lost.
struct Scatter {
  Index rows = 0;
  Names view_names;
  ByView<Index> cols;
  ByView<Names> names;
  /// The mean is anchor + offset, kept apart so that a large mean costs no digits.
  Vector anchor, offset;
  /// root' root is the cross-products. It has at most twice as many rows as columns.
  Matrix root;
  Vector epsilons;  ///< The coarsest precision in which each column came.
  DistinctRows distinct;

  static Scatter of(const Dataset& data, Workers& workers);
  /// Of one view, with its centred rows as the root, however many they are.
  static Scatter of_rows(const Data& data, Workers& workers);
  Scatter merged(const Scatter& other, Workers& workers) const;
  /// The same with a root no taller than it is wide, and an anchor that is the mean.
  Scatter compacted(Workers& workers) const;

  Index views() const { return count_of(cols); }
  Index first(Index view) const {
    return std::accumulate(cols.begin(), cols.begin() + view, Index{0});
  }
  auto root_of(Index view) const { return root.middleCols(first(view), cols[view]); }
  Vector mean(Index view) const { return (anchor + offset).segment(first(view), cols[view]); }
  Vector epsilon(Index view) const { return epsilons.segment(first(view), cols[view]); }
  Vector deviation(Index view) const;
  /// root_of(view) with columns of length 1, or 0 if constant.
  Matrix standardized(Index view) const;
};

}  // namespace orkcca::detail
