#pragma once

#include "features/pivoted_cholesky.hpp"

namespace orkcca::detail {

/// Decides, while it grows a view's factor, whether the view has low rank.
struct RoutePlanner {
  Index rows, pairs;
  Penalty penalty;
  /// The factor must be completed, whatever its rank.
  bool must_complete;
  /// A Gram matrix is to be used, whatever the rank.
  bool must_sketch;

  /// Grows the factor until it is exact for a penalty of `added`, and returns true; or until a Gram
  /// matrix looks cheaper and the factor is a good sketch of it, and returns false.
  bool grow(PivotedCholesky& factor, double added, Workers& workers) const;

  /// Adds one block of pivots, if there is room.
  void step(PivotedCholesky& factor, double negligible, Workers& workers) const;

  /// Whether, by a first block of pivots, the rows are few enough to factorise whole.
  bool is_few_rows_for(const PivotedCholesky& factor, double added) const;

  /// The rank above which a Gram matrix is the cheaper way.
  double break_even_rank(bool good_sketch) const;

  /// Refuses a fit that needs this many Gram matrices, if they do not fit.
  void require_room_for_grams(int grams) const;
};

}  // namespace orkcca::detail
