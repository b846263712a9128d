#include "linalg/symmetric_tiles.hpp"

#include "base/memory.hpp"
#include "linalg/panels.hpp"
#include "linalg/products.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {

double SymmetricTiles::doubles_for(Index size) {
  const double padded = real(kSide * ceil_div(size, kSide));
  return padded * (padded + kSide) / 2;
}

SymmetricTiles::SymmetricTiles(Index size)
    : size_(size), values_(static_cast<Index>(doubles_for(size))) {
  prefer_huge_pages(values_.data(), values_.size());
  for (Index i = 0; i < size; i += kSide) {
    for (Index j = 0; j <= i; j += kSide) corners_.emplace_back(i, j);
  }
}

SymmetricTiles::SymmetricTiles(const Matrix& lower, Workers& workers)
    : SymmetricTiles(lower.rows()) {
  workers.each(count_of(corners_), [&](Index number) {
    Tile block = tile(number);
    const auto [i, j] = corners_[number];
    const auto given = lower.block(i, j, block.rows(), block.cols());
    if (i == j) {
      block = given.selfadjointView<Eigen::Lower>();
    } else {
      block = given;
    }
  });
}

SymmetricTiles::Tile SymmetricTiles::tile(Index number) const {
  const auto [i, j] = corners_[number];
  return {const_cast<double*>(values_.data()) + number * kSide * kSide, std::min(kSide, size_ - i),
          std::min(kSide, size_ - j)};
}

void SymmetricTiles::visit(const char* stage, Workers& workers,
                           const std::function<void(Index, Index, Tile)>& visit) {
  // Neighbours go to one thread, since two that meet on a fresh huge page both clear one.
  const Index tiles = count_of(corners_), run = std::clamp<Index>(tiles / 16, 1, 12);
  workers.staged(stage, ceil_div(tiles, run), [&](Index task) {
    for (Index number = task * run; number < std::min((task + 1) * run, tiles); ++number) {
      workers.poll();
      visit(corners_[number].first, corners_[number].second, tile(number));
    }
  });
}

Matrix SymmetricTiles::times(const Matrix& thin, Workers& workers) const {
  const Simd& simd = simd_for(workers);
  Matrix result(size_, thin.cols());
  // Few enough columns at a time for the threads' partial sums to stay small.
  const Index most = 9 * kPanel, room = std::max<Index>(values_.size() / 12, 1 << 20);
  for (Index column = 0; column < thin.cols(); column += most) {
    const Panels packed(thin.middleCols(column, std::min(most, thin.cols() - column)));
    const Index width = whole_panels(packed.cols());
    const auto add = [&](Index number, Index, Matrix& sum) {
      const Tile block = tile(number);
      const auto [i, j] = corners_[number];
      // Each of the two passes fetches half of the next tile.
      constexpr Index kHalf = kSide * kSide / 2;
      const double* next = block.data() + (number + 1 < count_of(corners_) ? 2 * kHalf : 0);
      const auto pass = [&](In a, Index from, Index to, const double* upcoming) {
        simd.in_double({a.rows, a.cols, width, scalar_side(a), packed.vectors(from, 0), &sum(0, to),
                        width, 1, true, Pairing::product, upcoming, kHalf * sizeof(double)});
      };
      pass(block, j, i, next);
      if (i != j) pass(block.transpose(), i, j, next + kHalf);
    };
    const Matrix sum = sum_over(count_of(corners_), 1, width, size_, workers, add, room);
    result.middleCols(column, packed.cols()) = sum.topRows(packed.cols()).transpose();
  }
  return result;
}

void SymmetricTiles::add_to(double weight, Matrix& lower, Workers& workers) const {
  workers.each(count_of(corners_), [&](Index number) {
    const Tile block = tile(number);
    const auto [i, j] = corners_[number];
    for (Index col = 0; col < block.cols(); ++col) {
      const Index count = block.rows() - (i == j ? col : 0);
      lower.col(j + col).segment(i + block.rows() - count, count) +=
          weight * block.col(col).tail(count);
    }
  });
}

void SymmetricTiles::add_square(double weight, Matrix& lower, Workers& workers) const {
  const auto number = [](Index i, Index j) { return i / kSide * (i / kSide + 1) / 2 + j / kSide; };
  Panels run;
  for (Index i = 0; i < size_; i += kSide) {
    workers.report("direct route: factorising", real(i) / real(size_));
    run.resize(std::min(kSide, size_ - i), size_);
    workers.ranges(size_, kSide, [&](Index j, Index) {
      run.fill(0, j, i > j ? In(tile(number(i, j))) : In(tile(number(j, i))).transposed());
    });
    add_self_product(weight, run, lower, workers);
  }
}

}  // namespace orkcca::detail
