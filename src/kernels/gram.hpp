#pragma once

#include "data/adjustment.hpp"
#include "kernels/training_kernel.hpp"
#include "linalg/symmetric_tiles.hpp"

namespace orkcca::detail {

/// H K H for a view's adjusted training rows. It keeps references to the kernel and the workers.
///
/// The tiles hold K less its means, T. With D for the weights' roots and Q for the confounds, the
/// matrix is (I - Q Q') D T D (I - Q Q').
class CenteredGram {
 public:
  /// Duplicates are looked for if `spreads` is given: roughly the diagonal of T.
  CenteredGram(const TrainingKernel& kernel, const Adjustment& adjustment, TileStorage storage,
               const Vector& spreads, Workers& workers);

  /// As in SymmetricTiles.
  Matrix times(const Matrix& thin, Workers& workers) const;
  void add_to(double weight, Matrix& lower, Workers& workers) const;
  void add_square(double weight, Matrix& lower, Workers& workers) const;

  const Adjustment& adjustment() const { return adjustment_; }
  /// Of the columns of K.
  const Vector& means() const { return means_; }
  /// D T D Q
  const Matrix& confounded() const { return confounded_; }
  double trace() const { return trace_; }
  /// For each row, the first that neither the kernel nor the confounds can tell from it. Empty if
  /// all differ.
  const Indices& duplicates() const { return duplicates_; }

 private:
  /// What turns a tile of T into one of the matrix. Empty if nothing is to be done.
  TileStore::Visit amendment(Workers& workers) const;

  Adjustment adjustment_;
  SymmetricTiles tiles_;
  Vector means_;
  Matrix confounded_;
  double trace_;
  Indices duplicates_;
};

}  // namespace orkcca::detail
