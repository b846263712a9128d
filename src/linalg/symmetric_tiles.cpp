#include "linalg/symmetric_tiles.hpp"

#include "linalg/panels.hpp"
#include "linalg/products.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {

SymmetricTiles::SymmetricTiles(const Matrix& lower, Workers& workers)
    : TileStore(lower.rows(), {}, [&lower](Index i, Index j, Tile tile) {
        const auto given = lower.block(i, j, tile.rows(), tile.cols());
        if (i == j) {
          tile = given.selfadjointView<Eigen::Lower>();
        } else {
          tile = given;
        }
      }) {
  workers.each(count(), [&](Index number) { fill(number, workers); });
}

Vector SymmetricTiles::fill_all(const char* stage, const Vector& x, const Visit& inspect,
                                Workers& workers) {
  // Neighbours go to one thread, since two that meet on a fresh huge page both clear one.
  const Index runs = std::min(count(), std::clamp<Index>(count() / 12, 16, 128));
  Matrix sums = Matrix::Zero(size(), runs);
  workers.staged(stage, runs, [&](Index run) {
    for (Index number = count() * run / runs; number < count() * (run + 1) / runs; ++number) {
      workers.poll();
      const auto [i, j] = corner(number);
      const Tile tile = fill(number, workers);
      simd_for(workers).matrix_vector({tile.data(), tile.cols(), tile.rows(), kSide, &x[i],
                                       &sums(j, run), &x[j], i == j ? nullptr : &sums(i, run)});
      inspect(i, j, tile);
    }
  });
  return product(sums, Vector(Vector::Ones(runs)), workers);
}

Matrix SymmetricTiles::times(const Matrix& thin, Workers& workers) const {
  const Simd& simd = simd_for(workers);
  Matrix result(size(), thin.cols());
  const auto held = static_cast<Index>(storage().held * doubles_for(size(), storage().rounded));
  // Few enough columns at a time for the threads' partial sums to stay small, unless each reading
  // computes tiles again.
  const Index most = storage().held < 1 ? 16 * kPanel : 9 * kPanel;
  for (Index column = 0; column < thin.cols(); column += most) {
    const Panels packed(thin.middleCols(column, std::min(most, thin.cols() - column)));
    const Index width = whole_panels(packed.cols());
    const auto add = [&](Index number, Index, Matrix& sum) {
      const Tile block = read(number, workers);
      const auto [i, j] = corner(number);
      // Each of the two passes fetches half of the next tile.
      const auto [next, bytes] = memory_of(number + 1);
      const auto pass = [&, half = bytes / 2](In a, Index from, Index to, const char* upcoming) {
        simd.in_double({a.rows, a.cols, width, scalar_side(a), packed.vectors(from, 0), &sum(0, to),
                        width, 1, true, Pairing::product, upcoming, half});
      };
      pass(block, j, i, next);
      if (i != j) pass(block.transpose(), i, j, next + bytes / 2);
    };
    // From 4 to 16 partial sums, as far as they are small beside the tiles.
    const Index room =
        std::clamp(std::max<Index>(held / 24, 1 << 20), 4 * width * size(), 16 * width * size());
    const Matrix sum = sum_over(count(), 1, width, size(), workers, add, room);
    result.middleCols(column, packed.cols()) = sum.topRows(packed.cols()).transpose();
  }
  return result;
}

TileStore::Tile SymmetricTiles::amended(Index number, const Visit& amend,
                                        const Workers& workers) const {
  const Tile tile = read(number, workers);
  if (!amend) return tile;
  thread_local Vector scratch(kSide * kSide);
  Tile copy(scratch.data(), tile.rows(), tile.cols());
  copy = tile;
  amend(corner(number).first, corner(number).second, copy);
  return copy;
}

void SymmetricTiles::add_to(double weight, Matrix& lower, Workers& workers,
                            const Visit& amend) const {
  workers.each(count(), [&](Index number) {
    const Tile block = amended(number, amend, workers);
    const auto [i, j] = corner(number);
    for (Index col = 0; col < block.cols(); ++col) {
      const Index height = block.rows() - (i == j ? col : 0);
      lower.col(j + col).segment(i + block.rows() - height, height) +=
          weight * block.col(col).tail(height);
    }
  });
}

void SymmetricTiles::add_square(double weight, Matrix& lower, Workers& workers,
                                const Visit& amend) const {
  Panels run;
  for (Index i = 0; i < size(); i += kSide) {
    workers.report("direct route: factorising", real(i) / real(size()));
    run.resize(std::min(kSide, size() - i), size());
    workers.ranges(size(), kSide, [&](Index j, Index) {
      const In tile = amended(number_at(std::max(i, j), std::min(i, j)), amend, workers);
      run.fill(0, j, i > j ? tile : tile.transposed());
    });
    add_self_product(weight, run, lower, workers);
  }
}

}  // namespace orkcca::detail
