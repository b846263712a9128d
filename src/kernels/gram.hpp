#pragma once

#include "data/adjustment.hpp"
#include "kernels/kernel.hpp"
#include "linalg/symmetric_tiles.hpp"

namespace orkcca::detail {

/// H K H for a view's training rows. It keeps references to the kernel and the workers.
struct CenteredGram {
  /// Duplicates are looked for if `spreads` is given: roughly the diagonal of H K H.
  CenteredGram(const TrainingKernel& kernel, const Adjustment& adjustment, TileStorage storage,
               const Vector& spreads, Workers& workers);

  SymmetricTiles tiles;
  Vector means;  ///< Of the columns of K.
  double trace;
  /// For each row, the first that the kernel cannot tell from it. Empty if all differ.
  Indices duplicates;
};

}  // namespace orkcca::detail
