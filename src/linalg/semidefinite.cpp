// In blocks, after Lucas, "LAPACK-style codes for level 2 and 3 pivoted Cholesky factorizations".
#include "linalg/semidefinite.hpp"

#include "linalg/products.hpp"

namespace orkcca::detail {
namespace {

/// Swaps rows and columns j < k of a lower triangle, from column `first` on.
void swap_symmetric(Matrix& a, Index first, Index j, Index k) {
  const Index below = a.rows() - k - 1, between = k - j - 1;
  a.row(j).segment(first, j - first).swap(a.row(k).segment(first, j - first));
  a.col(j).segment(j + 1, between).swap(a.row(k).segment(j + 1, between).transpose());
  a.col(j).tail(below).swap(a.col(k).tail(below));
  std::swap(a(j, j), a(k, k));
}

}  // namespace

SemidefiniteFactor::SemidefiniteFactor(Matrix a, double least, Index most, Workers& workers)
    : pivots(sequence(a.rows())), sizes(a.diagonal()) {
  constexpr Index kBlock = 48;
  const Index n = a.rows();
  Vector column(n);
  Index rank = 0;
  for (Index first = 0; first == rank && rank < most; first += kBlock) {
    for (Index best = 0; rank < std::min(first + kBlock, most); ++rank) {
      const Index j = rank, below = n - j - 1;
      if (!(sizes.tail(n - j).maxCoeff(&best) > least)) break;
      if (best > 0) swap_symmetric(a, first, j, j + best);
      std::swap(sizes[j], sizes[j + best]);
      std::swap(pivots[j], pivots[j + best]);
      add_product(-1, a.block(j + 1, first, below, j - first),
                  a.block(j, first, 1, j - first).transpose(), a.col(j).tail(below), workers);
      a(j, j) = std::sqrt(sizes[j]);
      a.col(j).tail(below) /= a(j, j);
      sizes.tail(below) -= a.col(j).tail(below).cwiseAbs2();
    }
    if (rank == first + kBlock) {
      add_self_product(-1, a.block(rank, first, n - rank, kBlock),
                       a.bottomRightCorner(n - rank, n - rank), workers);
    }
    // These columns are done, so their rows go back to where they belong.
    for (Index j = first; j < rank; ++j) {
      column.setZero();
      for (Index i = j; i < n; ++i) column[pivots[i]] = a(i, j);
      a.col(j) = column;
    }
  }
  a.conservativeResize(n, rank);
  factor = std::move(a);
  pivots.resize(rank);
  sizes.conservativeResize(rank);
}

}  // namespace orkcca::detail
