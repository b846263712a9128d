// Confounds among related rows. Groups of rows split a view into two strata, as in a split-plot
// design: the groups' means, and the deviations from those. Their variances differ, and confounds
// take another share of each. Plain residuals are then not exchangeable: with 40 families at 12
// sites they gave 11 to 48% false positives.
#pragma once

#include "base/types.hpp"
#include "base/workers.hpp"

namespace orkcca::detail {

/// Splits a view into what is held fixed, and the residuals of each stratum on its own part of the
/// confounds. Only those are rearranged.
class Strata {
 public:
  /// `confounds` are centred and orthonormal. Unless groups trade places, their means stay fixed.
  Strata(std::vector<Indices> groups, bool groups_move, const Matrix& confounds, Workers& workers);

  /// What lies in no confound of either stratum.
  RowMatrix residuals(RowMatrix rows, Workers& workers) const;
  /// From those, what stands for the errors as they were before the confounds took their share.
  RowMatrix errors(const RowMatrix& residuals, Workers& workers) const;

 private:
  /// A row for each group, and back to a row for each of its members.
  RowMatrix means_of(const RowMatrix& rows) const;
  RowMatrix spread(const RowMatrix& means) const;

  std::vector<Indices> groups_;
  bool groups_move_;
  Index rows_;
  // Orthonormal bases: of the confounds in the strata that move, and of their centred means.
  Matrix basis_, of_means_;
  double inflation_;  ///< Of the deviations from the means.
};

/// A view's features in any order of the rows.
class Movable {
 public:
  /// With `strata`, which must outlive it, the features are free of the confounds and stay so.
  Movable(RowMatrix features, const Strata* strata, Workers& workers);

  const RowMatrix& given() const { return given_; }
  RowMatrix in_order(const Indices& order, Workers& workers) const;
  /// The same for whitened features, which stay so. The span of any last columns is kept.
  RowMatrix whitened_in_order(const Indices& order, Workers& workers) const;

 private:
  const Strata* strata_;
  RowMatrix given_, fixed_, loose_;
  Matrix penalty_;  ///< I less the products of the given features.
};

}  // namespace orkcca::detail
