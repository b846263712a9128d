#pragma once

#include "linalg/tile_store.hpp"

namespace orkcca::detail {

/// The products of a symmetric matrix that comes in tiles.
class SymmetricTiles : public TileStore {
 public:
  using TileStore::TileStore;
  /// From a lower triangle.
  SymmetricTiles(const Matrix& lower, Workers& workers);

  /// Fills all tiles as one stage, and shows each to `inspect`. Returns the product with `x`.
  Vector fill_all(const char* stage, const Vector& x, const Visit& inspect, Workers& workers);

  /// The product with a thin matrix. Each tile is read once and used twice.
  Matrix times(const Matrix& thin, Workers& workers) const;

  /// Add a multiple of the matrix, or of its square, to a lower triangle. `amend` may change a
  /// copy of each tile first.
  void add_to(double weight, Matrix& lower, Workers& workers, const Visit& amend = {}) const;
  void add_square(double weight, Matrix& lower, Workers& workers, const Visit& amend = {}) const;

 private:
  Tile amended(Index number, const Visit& amend, const Workers& workers) const;
};

}  // namespace orkcca::detail
