#pragma once

#include "base/workers.hpp"
#include "linalg/strided.hpp"

namespace orkcca::detail {

/// A symmetric matrix of which only the square tiles on and below the diagonal are stored.
class SymmetricTiles {
 public:
  /// Whole vector registers either way, an odd number of cache lines, and within a core's cache.
  static constexpr Index kSide = 216;
  using Tile = Eigen::Map<RowMatrix, 0, Eigen::OuterStride<kSide>>;

  static double doubles_for(Index size);

  explicit SymmetricTiles(Index size);

  /// From a lower triangle.
  SymmetricTiles(const Matrix& lower, Workers& workers);
  Index size() const { return size_; }

  /// Calls visit(first row, first column, tile) for every stored tile, in parallel.
  void visit(const char* stage, Workers& workers,
             const std::function<void(Index, Index, Tile)>& visit);

  /// The product with a thin matrix. Each tile is read once and used twice.
  Matrix times(const Matrix& thin, Workers& workers) const;

  /// Add a multiple of the matrix, or of its square, to a lower triangle.
  void add_to(double weight, Matrix& lower, Workers& workers) const;
  void add_square(double weight, Matrix& lower, Workers& workers) const;

 private:
  Tile tile(Index number) const;

  Index size_;
  std::vector<std::pair<Index, Index>> corners_;
  Vector values_;
};

}  // namespace orkcca::detail
