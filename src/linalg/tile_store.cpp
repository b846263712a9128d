#include "linalg/tile_store.hpp"

#include "base/memory.hpp"
#include "base/random.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {
namespace {

constexpr Index kTileArea = TileStore::kSide * TileStore::kSide;

}  // namespace

double TileStore::doubles_for(Index size, bool rounded) {
  const double padded = real(kSide * ceil_div(size, kSide));
  return padded * (padded + kSide) / (rounded ? 4 : 2);
}

TileStore::TileStore(Index size, TileStorage storage, Visit source)
    : size_(size),
      storage_(storage),
      source_(std::move(source)),
      offsets_(Vector::Zero(kSide * ceil_div(size, kSide))) {
  for (Index i = 0; i < size; i += kSide) {
    for (Index j = 0; j <= i; j += kSide) corners_.emplace_back(i, j);
  }
  held_ = static_cast<Index>(storage.held * real(count()));
  if (!storage.rounded) {
    values_.resize(held_ * kTileArea);
    prefer_huge_pages(values_.data(), values_.size());
    return;
  }
  codes_.resize(held_ * kTileArea);
  prefer_huge_pages(codes_.data(), codes_.size());
  lattices_.resize(held_);
  // Odd keys have products that are uniform in their leading bits.
  keys_ = collect(offsets_.size(),
                  [](Index i) { return static_cast<std::uint32_t>(Random(i).bits() | 1); });
}

TileStore::Tile TileStore::place(Index number) const {
  const auto [i, j] = corners_[number];
  const Index rows = std::min(kSide, size_ - i), cols = std::min(kSide, size_ - j);
  if (is_held(number) && !storage_.rounded) {
    return {const_cast<double*>(&values_[slot(number) * kTileArea]), rows, cols};
  }
  thread_local Vector scratch(kTileArea);
  return {scratch.data(), rows, cols};
}

TileStore::Tile TileStore::fill(Index number, const Workers& workers) {
  const auto [i, j] = corners_[number];
  Tile tile = place(number);
  source_(i, j, tile);
  if (!storage_.rounded || !is_held(number)) return tile;
  // The last tile is narrow, and what lies beside it must not widen its lattice.
  Tile(tile.data() + tile.cols(), tile.rows(), kSide - tile.cols()).setConstant(tile(0, 0));
  lattices_[slot(number)] = simd_for(workers).encode(
      {tile.data(), tile.rows(), kSide, &keys_[i], &keys_[j], &codes_[slot(number) * kTileArea]});
  return tile;
}

void TileStore::subtract_from(Index number, Tile tile) const {
  const auto [i, j] = corners_[number];
  for (Index row = 0; row < tile.rows(); ++row) {
    double* values = &tile(row, 0);
    const double own = offsets_[i + row], *others = &offsets_[j];
    for (Index col = 0; col < tile.cols(); ++col) values[col] -= own + others[col];
  }
}

void TileStore::subtract(const Vector& offsets, Workers& workers) {
  offsets_.head(size_) = offsets;
  workers.each(storage_.rounded ? 0 : count(), [&](Index number) {
    if (is_held(number)) subtract_from(number, place(number));
  });
}

TileStore::Tile TileStore::read(Index number, const Workers& workers) const {
  const auto [i, j] = corners_[number];
  Tile tile = place(number);
  if (!is_held(number)) {
    source_(i, j, tile);
    subtract_from(number, tile);
  } else if (storage_.rounded) {
    simd_for(workers).decode({&codes_[slot(number) * kTileArea], tile.rows(), kSide,
                              lattices_[slot(number)], &offsets_[i], &offsets_[j], tile.data()});
  }
  return tile;
}

std::pair<const char*, Index> TileStore::memory_of(Index number) const {
  if (!is_held(number)) return {nullptr, 0};
  const auto within = [&](const auto& numbers) -> std::pair<const char*, Index> {
    return {reinterpret_cast<const char*>(numbers.data() + slot(number) * kTileArea),
            kTileArea * sizeof(numbers[0])};
  };
  return storage_.rounded ? within(codes_) : within(values_);
}

}  // namespace orkcca::detail
