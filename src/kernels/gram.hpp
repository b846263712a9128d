#pragma once

#include "data/adjustment.hpp"
#include "kernels/kernel.hpp"
#include "linalg/symmetric_tiles.hpp"

namespace orkcca::detail {

/// H K H for a view's training rows.
struct CenteredGram {
  CenteredGram(const TrainingKernel& kernel, const Adjustment& adjustment, Workers& workers);

  /// For each row, the first that the kernel cannot tell from it. Empty if all differ.
  Indices duplicates(Workers& workers);

  SymmetricTiles tiles;
  Vector means;  ///< Of the columns of K.
  Vector diagonal;
};

}  // namespace orkcca::detail
