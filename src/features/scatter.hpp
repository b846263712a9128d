#pragma once

#include "data/design.hpp"
#include "features/cross_products.hpp"
#include "features/distinct_rows.hpp"
#include "linalg/semidefinite.hpp"

namespace orkcca::detail {

/// The centred cross-products of all views side by side, and after them of any confounds. They are
/// held as a square root, so that no digits are lost, or as they are where that served the fit that
/// made them.
struct Scatter {
  SampleSize size;
  Names view_names;
  ByView<Index> cols;
  ByView<Names> names;
  /// The mean is anchor + offset, kept apart so that a large mean costs no digits.
  Vector anchor, offset;
  /// root' root is the cross-products. It has at most twice as many rows as columns.
  Matrix root;
  Matrix products;  ///< In place of the root.
  /// The products' rounding; see CrossProducts.
  double rounding = kEpsilon;
  /// If not 0: combinations of standardised columns that are smaller than this have lost their
  /// digits, by being squared.
  double resolution = 0;
  Vector epsilons;  ///< The coarsest precision in which each column came.
  DistinctRows distinct;
  Design design;
  /// Once confounds are removed: the noise that each column had before, which its residual keeps.
  Vector least_noise;

  /// With a root.
  static Scatter of(const Dataset& data, Workers& workers);
  /// With products, or nothing if those are out of range.
  static std::optional<Scatter> squared(const Dataset& data, Precision precision, Workers& workers);
  /// With a root that keeps the digits which these products of `data` may have lost.
  Scatter resolved(const Dataset& data, Workers& workers) &&;
  /// With a root that is as good as the products.
  Scatter rooted(Workers& workers) const;
  bool is_squared() const { return products.size() > 0; }
  /// For a factor of the products' correlations.
  double least_pivot() const { return detail::least_pivot(rounding, anchor.size()); }

  /// Of one view, with its centred rows as the root, however many they are, and the weights scaled.
  static Scatter of_rows(const Data& data, Workers& workers, const Vector& weights = {});
  /// Of two that have roots.
  Scatter merged(const Scatter& other, Workers& workers) const;
  /// Makes a root no taller than it is wide, and the anchor the mean, so that no row shows.
  void compact(Workers& workers);

  /// With another design, which has all the levels of its own. It must have a root.
  Scatter widened(const Design& wider) const;

  /// Whether a fit can take it as it is: it has no confounds, and its weights are scaled.
  bool is_plain() const { return design.levels.empty() && size.scale() == 1; }
  Index views() const { return count_of(cols); }
  Index first(Index view) const {
    return std::accumulate(cols.begin(), cols.begin() + view, Index{0});
  }
  auto root_of(Index view) const { return root.middleCols(first(view), cols[view]); }
  Vector mean(Index view) const { return (anchor + offset).segment(first(view), cols[view]); }
  Vector epsilon(Index view) const { return epsilons.segment(first(view), cols[view]); }
  Vector deviation(Index view) const;
  /// As noise_of().
  Vector noise(Index view) const;
  /// Of one view's columns with another's.
  Matrix correlations(Index a, Index b, Workers& workers) const;
  /// root_of(view) with columns of length 1, or 0 if constant.
  Matrix standardized(Index view) const;
};

}  // namespace orkcca::detail
