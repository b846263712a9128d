// Symmetric matrices in tiles, in every storage, against the dense matrix.
#include "linalg/spectral.hpp"
#include "linalg/symmetric_tiles.hpp"
#include "scene.hpp"

namespace {

constexpr Index kTiledSize = 2 * TileStore::kSide + 37;

SymmetricTiles tiles_of(const MatrixXd& dense, TileStorage storage) {
  return {dense.rows(), storage, [&dense](Index i, Index j, TileStore::Tile tile) {
            tile = dense.block(i, j, tile.rows(), tile.cols());
          }};
}

void ignore_tile(Index, Index, TileStore::Tile) {}

}  // namespace

TEST_CASE("every storage of tiles gives the matrix's products") {
  const MatrixXd half = noise(kTiledSize, kTiledSize, 1), given = half + half.transpose(),
                 thin = noise(kTiledSize, 131, 2);
  const VectorXd offsets = noise(kTiledSize, 1, 3);
  const MatrixXd dense = (given.colwise() - offsets).rowwise() - offsets.transpose();
  const MatrixXd product = dense * thin, square = dense * dense;
  on_every_instruction_set([&](Workers& workers) {
    for (const TileStorage storage :
         {TileStorage{false, 1}, {false, 0.5}, {true, 1}, {true, 0.5}}) {
      const double allowed = storage.rounded ? 1e-9 : 1e-14;
      SymmetricTiles tiles = tiles_of(given, storage);
      CHECK(tiles.fill_all("", Vector::Ones(tiles.size()), ignore_tile, workers)
                .isApprox(given.rowwise().sum(), 1e-14));
      tiles.subtract(offsets, workers);
      CHECK(tiles.times(thin, workers).isApprox(product, allowed));
      Matrix sum = Matrix::Zero(kTiledSize, kTiledSize);
      tiles.add_to(30, sum, workers);
      tiles.add_square(1, sum, workers);
      CHECK(Matrix(sum.selfadjointView<Eigen::Lower>()).isApprox(30 * dense + square, allowed));
    }
  });
}

TEST_CASE("the rounding of tiles is noise even where their values repeat") {
  // Rounding to the nearest would err alike in nearly all entries, with a norm near the size.
  MatrixXd dense = MatrixXd::Constant(kTiledSize, kTiledSize, 0.1);
  for (Index i = 0; i < kTiledSize; i += TileStore::kSide) {
    for (Index j = 0; j < kTiledSize; j += TileStore::kSide) {
      dense(i, j) = 0;
      dense(i + 1, j + 1) = 1;
    }
  }
  on_every_instruction_set([&](Workers& workers) {
    SymmetricTiles tiles = tiles_of(dense, {true, 1});
    tiles.fill_all("", Vector::Ones(tiles.size()), ignore_tile, workers);
    const MatrixXd steps =
        (tiles.times(Matrix::Identity(kTiledSize, kTiledSize), workers) - dense) * 0x1p32;
    CHECK(steps == steps.transpose());
    CHECK(steps.cwiseAbs().maxCoeff() < 1.001);
    const double norm = symmetric_eigen(steps, 0, workers).values.cwiseAbs().maxCoeff();
    CHECK(norm > 0.1 * std::sqrt(kTiledSize));
    CHECK(norm < 1.1 * std::sqrt(kTiledSize));
  });
}
