#pragma once

#include "base/workers.hpp"
#include "linalg/strided.hpp"
#include "simd/simd.hpp"

namespace orkcca::detail {

/// How much memory a matrix may take.
struct TileStorage {
  /// In 32-bit fixed point: the size of single precision, with about a tenth of its error.
  bool rounded = false;
  double held = 1;  ///< The share of the tiles. The others are computed whenever they are read.
};

/// The square tiles on and below the diagonal of a symmetric matrix, numbered row by row.
class TileStore {
 public:
  /// Whole vector registers either way, an odd number of cache lines, and within a core's cache.
  static constexpr Index kSide = 216;
  using Tile = Eigen::Map<RowMatrix, 0, Eigen::OuterStride<kSide>>;
  /// Takes a tile's first row and first column, and the tile. Threads call it at once.
  using Visit = std::function<void(Index, Index, Tile)>;

  /// The memory for all tiles, in doubles.
  static double doubles_for(Index size, bool rounded = false);

  /// `source` writes a tile. Unless all are held, it is called for as long as this is read.
  TileStore(Index size, TileStorage storage, Visit source);

  Index size() const { return size_; }
  const TileStorage& storage() const { return storage_; }
  Index count() const { return count_of(corners_); }
  /// A tile's first row and first column.
  std::pair<Index, Index> corner(Index number) const { return corners_[number]; }
  static Index number_at(Index i, Index j) { return i / kSide * (i / kSide + 1) / 2 + j / kSide; }

  /// Computes a tile and holds it, if it is one of those. Returns it as it was before any rounding.
  Tile fill(Index number, const Workers& workers);
  /// Once all are filled: takes offsets[i] + offsets[j] from each entry (i, j).
  void subtract(const Vector& offsets, Workers& workers);

  /// A tile from fill() or read() lasts until this thread's next.
  Tile read(Index number, const Workers& workers) const;
  /// The memory that reading a tile will go through, and its bytes.
  std::pair<const char*, Index> memory_of(Index number) const;

 private:
  /// The held tiles are spread evenly, so that equal runs of tiles are equal work.
  Index slot(Index number) const { return number * held_ / count(); }
  bool is_held(Index number) const { return number < count() && slot(number + 1) > slot(number); }
  /// Where the tile is held in full, or else this thread's scratch.
  Tile place(Index number) const;
  void subtract_from(Index number, Tile tile) const;

  Index size_;
  TileStorage storage_;
  Visit source_;
  std::vector<std::pair<Index, Index>> corners_;
  Index held_;
  Vector values_, offsets_;
  // If rounded, in place of the values.
  Eigen::Matrix<std::int32_t, Eigen::Dynamic, 1> codes_;
  std::vector<Lattice> lattices_;
  std::vector<std::uint32_t> keys_;
};

}  // namespace orkcca::detail
