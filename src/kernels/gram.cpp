#include "kernels/gram.hpp"

namespace orkcca::detail {
namespace {

using Tile = TileStore::Tile;

/// Rows are duplicates if their squared distance in feature space is rounding.
class DuplicateSearch {
 public:
  DuplicateSearch(const TrainingKernel& kernel, const Vector& spreads, Workers& workers)
      : halves_(-1e-13 / 2 * spreads.cwiseMax(spreads.mean())), first_(sequence(kernel.size())) {
    // The diagonal as the tiles will have it, since equal rows then give the same bits.
    const Index step = is_supplied(kernel.basis()->kernel().spec) ? TileStore::kSide : kPanel;
    workers.ranges(kernel.size(), TileStore::kSide, [&](Index start, Index total) {
      RowMatrix values(step, step);
      for (Index i = start; i < start + total; i += step) {
        const Index count = std::min(step, start + total - i);
        kernel.values().evaluate(kernel.prepared().middleRows(i, count), i,
                                 values.topLeftCorner(count, count), workers);
        halves_.segment(i, count) += values.diagonal().head(count) / 2;
      }
    });
  }

  void inspect(Index i, Index j, Tile tile) {
    for (Index row = 0; row < tile.rows(); ++row) {
      const Index earlier = std::min(tile.cols(), i + row - j);
      const auto closeness = tile.row(row).head(earlier) - halves_.segment(j, earlier).transpose();
      if (earlier == 0 || closeness.maxCoeff() < halves_[i + row]) continue;
      Index col = 0;
      while (closeness[col] < halves_[i + row]) ++col;
      const std::lock_guard<std::mutex> lock(mutex_);
      first_[i + row] = std::min(first_[i + row], j + col);
    }
  }

  Indices found() {
    for (Index& earlier : first_) earlier = first_[earlier];
    return first_ == sequence(count_of(first_)) ? Indices() : first_;
  }

 private:
  Vector halves_;
  Indices first_;
  std::mutex mutex_;
};

}  // namespace

CenteredGram::CenteredGram(const TrainingKernel& kernel, const Adjustment& adjustment,
                           TileStorage storage, const Vector& spreads, Workers& workers)
    : tiles(kernel.size(), storage, [&](Index i, Index j, Tile tile) {
        kernel.values().evaluate(kernel.prepared().middleRows(i, tile.rows()), j, tile, workers);
      }) {
  std::optional<DuplicateSearch> search;
  if (spreads.size() > 0) search.emplace(kernel, spreads, workers);
  Vector diagonal(kernel.size());
  const auto inspect = [&](Index i, Index j, Tile tile) {
    if (i == j) diagonal.segment(i, tile.rows()) = tile.diagonal();
    if (search) search->inspect(i, j, tile);
  };
  means = tiles.fill_all("Gram matrix", inspect, workers) / adjustment.total_weight();
  const Vector offsets = Adjustment::gram_offsets(means);
  tiles.subtract(offsets, workers);
  trace = (diagonal - 2 * offsets).sum();
  if (search) duplicates = search->found();
  if (kernel.basis()->kernel().spec.type == KernelType::callable) {
    const auto apply = [&](const Vector& v) -> Vector { return tiles.times(v, workers); };
    require_semidefinite(kernel.size(), apply, kernel.basis()->name(), workers);
  }
}

}  // namespace orkcca::detail
