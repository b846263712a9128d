// Rearranging the residuals of confounds. They are not exchangeable as they stand, for two reasons.
//
// They lack the confounds' dimensions. Shuffled, they lose as many more, which a ridge does not
// make up for: 20 confounds gave ORCCA 39% false positives. So what they lack is put back first.
//
// And groups of rows split a view into two strata, as in a split-plot design: the groups' means,
// and the deviations from those. Their variances differ, and confounds take another share of each.
// Unrelated rows are groups of one.
#pragma once

#include "base/types.hpp"
#include "base/workers.hpp"

namespace orkcca::detail {

/// Less their part in the span of an orthonormal basis.
RowMatrix without(const Matrix& basis, RowMatrix rows, Workers& workers);

/// Splits a view into what is held fixed, and the residuals of each stratum on its own part of the
/// confounds. Only those are rearranged.
class Strata {
 public:
  /// `confounds` are centred and orthonormal, and must outlive it. Unless groups trade places,
  /// their means stay fixed. Unless it `restores`, errors are the plain residuals.
  Strata(std::vector<Indices> groups, bool groups_move, bool restores, const Matrix& confounds,
         Workers& workers);

  /// Turns whitened features into those that are so once they are freed.
  void whiten_as_freed(RowMatrix& whitened, Workers& workers) const;
  /// Less the confounds.
  RowMatrix freed(RowMatrix rows, Workers& workers) const;
  /// What lies in no confound of either stratum.
  RowMatrix residuals(RowMatrix rows, Workers& workers) const;

  /// What stands for the errors as they were before the confounds took their share.
  struct Errors {
    RowMatrix rows;  ///< Scaled so that each group's mean has one weight.
    Matrix kept;     ///< Their parts along the confounds.
    Vector lacking;  ///< For each part, the root of the share of its variance that is gone.
  };
  Errors errors(const RowMatrix& features, Workers& workers) const;
  /// The residuals of those in another order.
  RowMatrix rearranged(const Errors& errors, const Indices& order, Workers& workers) const;

 private:
  /// A row for each group, and back to a row for each of its members.
  RowMatrix means_of(const RowMatrix& rows) const;
  RowMatrix spread(const RowMatrix& means) const;

  std::vector<Indices> groups_;
  bool groups_move_, restores_;
  const Matrix& confounds_;
  Vector root_sizes_;
  // Orthonormal bases of the confounds: among the deviations, among the groups' means, and in the
  // strata that move, for residuals and for errors.
  Matrix within_, between_, basis_, of_errors_;
};

}  // namespace orkcca::detail
