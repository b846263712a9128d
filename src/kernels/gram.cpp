#include "kernels/gram.hpp"

namespace orkcca::detail {

using Tile = SymmetricTiles::Tile;

CenteredGram::CenteredGram(const TrainingKernel& kernel, const Adjustment& adjustment,
                           Workers& workers)
    : tiles(kernel.size()), diagonal(kernel.size()) {
  constexpr Index kSide = SymmetricTiles::kSide;
  const Index n = kernel.size();
  Matrix sums(n, ceil_div(n, kSide));  // Of each row, within each column of tiles.
  tiles.visit("Gram matrix", workers, [&](Index i, Index j, Tile tile) {
    kernel.values().evaluate(kernel.prepared().middleRows(i, tile.rows()), j, tile, workers);
    auto column_sums = sums.col(i / kSide).segment(j, tile.cols());
    column_sums.setZero();
    for (Index row = 0; row < tile.rows(); ++row) {
      column_sums += tile.row(row).transpose();
      if (i != j) sums(i + row, j / kSide) = tile.row(row).sum();
    }
  });
  means = sums.rowwise().sum() / adjustment.total_weight();
  const double grand_mean = means.mean();
  tiles.visit("centring", workers, [&](Index i, Index j, Tile tile) {
    Adjustment::center_gram(tile, &means[i], &means[j], grand_mean);
    if (i == j) diagonal.segment(i, tile.rows()) = tile.diagonal();
  });
  if (kernel.basis()->kernel().spec.type == KernelType::callable) {
    const auto apply = [&](const Vector& v) -> Vector { return tiles.times(v, workers); };
    require_semidefinite(n, apply, kernel.basis()->name(), workers);
  }
}

Indices CenteredGram::duplicates(Workers& workers) {
  const Index n = tiles.size();
  // Rows are duplicates if their squared distance in feature space is rounding.
  const Vector halves = (diagonal - 1e-13 * diagonal.cwiseMax(diagonal.mean())) / 2;
  Indices first = sequence(n);
  std::mutex mutex;
  tiles.visit("centring", workers, [&](Index i, Index j, Tile tile) {
    for (Index row = 0; row < tile.rows(); ++row) {
      const Index earlier = std::min(tile.cols(), i + row - j);
      const auto closeness = tile.row(row).head(earlier) - halves.segment(j, earlier).transpose();
      if (earlier == 0 || closeness.maxCoeff() < halves[i + row]) continue;
      Index col = 0;
      while (closeness[col] < halves[i + row]) ++col;
      const std::lock_guard<std::mutex> lock(mutex);
      first[i + row] = std::min(first[i + row], j + col);
    }
  });
  for (Index& earlier : first) earlier = first[earlier];
  return first == sequence(n) ? Indices() : first;
}

}  // namespace orkcca::detail
