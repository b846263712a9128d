#pragma once

#include "kernels/kernel.hpp"
#include "linalg/symmetric_tiles.hpp"

namespace orkcca::detail {

/// Centres a block of kernel values in feature space. Each row's mean is over the training rows;
/// each column's mean, and the grand mean, are those of the training kernel.
void center_block(Out block, const double* row_means, const double* column_means,
                  double grand_mean);

/// H K H for a view's training rows.
struct CenteredGram {
  CenteredGram(const TrainingKernel& kernel, Workers& workers);

  /// For each row, the first that the kernel cannot tell from it. Empty if all differ.
  Indices twins(Workers& workers);

  SymmetricTiles tiles;
  Vector means;  ///< Of the columns of K.
  Vector diagonal;
};

}  // namespace orkcca::detail
