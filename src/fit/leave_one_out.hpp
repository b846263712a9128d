// With labels, a view's automatic penalty is the one under which a ridge regression on it predicts
// the labels of left-out rows best.
#pragma once

#include "fit/principal_features.hpp"

namespace orkcca::detail {

/// What turns residuals into those of left-out rows: one over 1 less the leverage (Allen, 1974).
/// `leverage` is that of the features alone, for the rows from `first` on, by penalty.
Matrix inflation_of(Matrix leverage, Index first, const Adjustment& adjustment);

/// Ridge regressions on principal features, under several penalties at once.
class RidgePath {
 public:
  /// Under the view's own penalty, or else a descending grid. It keeps a reference to the
  /// adjustment.
  RidgePath(const Vector& squares, const ViewSettings& view, const Adjustment& adjustment);

  const Vector& penalties() const { return penalties_; }

  /// inflation_of() these features.
  Matrix inflation(const Matrix& features, Index first, Workers& workers) const;
  /// The left-out residuals of these rows of the targets, side by side for each penalty. `cross` is
  /// the product of all rows' features with their targets.
  Matrix residuals(const Matrix& features, const Matrix& inflation, const Matrix& targets,
                   const Matrix& cross, Workers& workers) const;
  /// The sum of their squares under each penalty.
  Vector errors(const Matrix& residuals) const;

 private:
  const Adjustment& adjustment_;
  Vector penalties_;
  Matrix inverses_;  ///< Of square + penalty: a row for each feature, a column for each penalty.
};

/// An orthonormal basis of the adjusted labels, in a fit that is not sparse.
Matrix label_basis(const Dataset& data, const Settings& settings, Workers& workers);

/// For a fit with labels that is not sparse, with that regularization in each view that is to have
/// an automatic one.
Settings tuned_to_labels(const Dataset& data, Settings settings, Workers& workers);

}  // namespace orkcca::detail
