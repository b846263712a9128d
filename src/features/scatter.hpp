#pragma once

#include "features/distinct_rows.hpp"

namespace orkcca::detail {

/// The centred cross-products of [X Y], held as a square root so that no digits are lost.
struct Scatter {
  Index rows = 0;
  PerView<Index> cols;
  PerView<Names> names;
  /// The mean is anchor + offset, kept apart so that a large mean costs no digits.
  Vector anchor, offset;
  /// root' root is the cross-products. It has at most twice as many rows as columns.
  Matrix root;
  Vector epsilons;  ///< The coarsest precision in which each column came.
  DistinctRows distinct;

  static Scatter of(const Data& x, const Data& y, Workers& workers);
  Scatter merged(const Scatter& other, Workers& workers) const;
  /// The same with a root no taller than it is wide, and an anchor that is the mean.
  Scatter compacted(Workers& workers) const;

  Index first(int view) const { return view == 0 ? 0 : cols.x; }
  auto root_of(int view) const { return root.middleCols(first(view), cols[view]); }
  Vector mean(int view) const { return (anchor + offset).segment(first(view), cols[view]); }
  Vector epsilon(int view) const { return epsilons.segment(first(view), cols[view]); }
  Vector deviation(int view) const;
  /// root_of(view) with columns of length 1, or 0 if constant.
  Matrix standardized(int view) const;
};

template <class Archive>
void fields(Archive& archive, Scatter& scatter) {
  archive(scatter.rows, scatter.cols, scatter.names, scatter.anchor, scatter.offset, scatter.root);
  if (archive.version() > 1) return archive(scatter.epsilons, scatter.distinct.hashes);
  scatter.epsilons.setConstant(scatter.anchor.size(), kEpsilon);
}

}  // namespace orkcca::detail
