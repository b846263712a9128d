#include "kernels/centering.hpp"

namespace orkcca::detail {

void center_block(Out block, const double* row_means, const double* column_means,
                  double grand_mean) {
  for (Index i = 0; i < block.rows; ++i) {
    double* row = block.at(i, 0);
    const double excess = row_means[i] - grand_mean;
    for (Index j = 0; j < block.cols; ++j) row[j] = row[j] - column_means[j] - excess;
  }
}

CenteredGram::CenteredGram(const TrainingKernel& kernel, Workers& workers) : tiles(kernel.size()) {
  using Tile = SymmetricTiles::Tile;
  constexpr Index kSide = SymmetricTiles::kSide;
  const Index n = kernel.size();
  Matrix sums(n, ceil_div(n, kSide));  // Of each row, within each column of tiles.
  tiles.visit("Gram matrix", workers, [&](Index i, Index j, Tile tile) {
    kernel.basis()->evaluate(kernel.prepared().middleRows(i, tile.rows()), j, tile, workers);
    auto column_sums = sums.col(i / kSide).segment(j, tile.cols());
    column_sums.setZero();
    for (Index row = 0; row < tile.rows(); ++row) {
      column_sums += tile.row(row).transpose();
      if (i != j) sums(i + row, j / kSide) = tile.row(row).sum();
    }
  });
  means = sums.rowwise().sum() / real(n);
  const double grand_mean = means.mean();
  tiles.visit("centring", workers, [&](Index i, Index j, Tile tile) {
    center_block(tile, &means[i], &means[j], grand_mean);
  });
  if (kernel.basis()->kernel().spec.type == KernelType::callable) {
    const auto apply = [&](const Vector& v) -> Vector { return tiles.times(v, workers); };
    require_semidefinite(n, apply, kernel.basis()->name(), workers);
  }
}

}  // namespace orkcca::detail
