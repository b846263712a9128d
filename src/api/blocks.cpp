#include "orkcca/blocks.hpp"

#include "analysis/score.hpp"
#include "base/memory.hpp"
#include "kernels/gram.hpp"
#include "linalg/generalized.hpp"
#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

Out allocate_rows(const Allocate& allocate, Index rows, Index cols, const Workers& workers) {
  require_memory(real(rows) * real(cols), text("a result of ", rows, " by ", cols),
                 "work on blocks of rows, or fit ORKCCA with max_rank", workers);
  double* values = allocate(rows, cols);
  prefer_huge_pages(values, rows * cols);
  return {values, rows, cols, cols, true};
}

/// Copies a block of `gram` to its place across the diagonal.
void mirror_block(Out gram, Index i, Index j, Index height, Index width) {
  for (Index band = j; band < j + width; band += kPanel) {
    const Index end = std::min(band + kPanel, j + width);
    for (Index row = i; row < i + height; ++row) {
      const double* from = gram.at(row, 0);
      // The lines that the next band will write.
      const Index next = end + (row - i) % kPanel;
      if (next < j + width) ORKCCA_PREFETCH(gram.at(next, row));
      if (end == band + kPanel && end <= row) {
        for (Index k = 0; k < kPanel; ++k)
          gram.data[(band + k) * gram.stride + row] = from[band + k];
        continue;
      }
      for (Index col = band; col < std::min(end, row); ++col)
        gram.data[col * gram.stride + row] = from[col];
    }
  }
}

}  // namespace

void rbf_gram(const Data& x, const Data* z, double gamma, const Allocate& allocate,
              const Run& run) {
  require(gamma > 0 && std::isfinite(gamma), "gamma must be a positive finite number; got ", gamma);
  const Data own = x.called("X"), against = z ? z->called("Z") : own;
  require_not_empty(own);
  require_not_empty(against);
  Workers workers(run);
  const std::string& name = against.label();
  require_columns("X", x.cols(), x.names(), against.cols(), against.names());
  const ViewKernel kernel = ViewKernel::resolve(
      {KernelType::rbf, gamma}, Columns::of(against, workers), false, {}, name, workers);
  const TrainingKernel columns(kernel, Data(read_all(against, workers)), name, workers);
  RowMatrix other_rows;
  if (z) kernel.prepare(other_rows = read_all(own, workers));
  const RowMatrix& rows = z ? other_rows : columns.prepared();
  const Out gram = allocate_rows(allocate, x.rows(), against.rows(), workers);

  // Symmetry saves half of the sums; with few columns, copying costs more than they do. Without it,
  // low strips are written while their fresh pages are still in the cache.
  const bool few = x.cols() <= 32, mirrored = !z && !few;
  const Index side = few ? 4 * kPanel : TileStore::kSide, width = few ? 4 * TileStore::kSide : side;
  const Index strips = ceil_div(gram.rows, side);
  workers.staged("Gram matrix", strips, [&](Index turn) {
    const Index i = (strips - 1 - turn) * side, height = std::min(side, gram.rows - i);
    for (Index j = 0; j < (mirrored ? i + height : gram.cols); j += width) {
      workers.poll();
      const Index count = std::min(width, gram.cols - j);
      columns.basis()->evaluate(rows.middleRows(i, height), j, gram.block(i, j, height, count),
                                workers, 0);
      if (mirrored) mirror_block(gram, i, j, height, count);
    }
    for (Index row = i; !z && row < i + height; ++row) *gram.at(row, row) = 1;
  });
}

void center_gram(const Data& k, const Data* k_train, const Allocate& allocate, const Run& run) {
  const Data own = k.called("K"), train = k_train ? k_train->called("K_train") : own;
  require_square(train);
  require_not_empty(own);
  require(k.cols() == train.cols(), "K has ", k.cols(), " columns, but K_train has ", train.cols());
  Workers workers(run);
  const Index n = train.cols(), step = rows_per_block(n);
  const auto add = [&](Index first, Index count, Matrix& sum) {
    const RowMatrix rows = read_rows(train, first, count);
    for (Index i = 0; i < count; ++i) sum += rows.row(i).transpose();
  };
  const Vector means = sum_over(n, step, n, 1, workers, add) / real(n);
  const double grand_mean = means.mean();
  const Out centered = allocate_rows(allocate, k.rows(), n, workers);
  workers.ranges(k.rows(), step, [&](Index first, Index count) {
    Eigen::Map<RowMatrix> block(centered.at(first, 0), count, n);
    block = read_rows(own, first, count);
    const Vector row_means = block.rowwise().mean();
    Adjustment::center_gram(block, row_means.data(), means.data(), grand_mean);
  });
}

void generalized_eigh(const Data& a, const Data& b, std::optional<Index> k, const Allocate& values,
                      const Allocate& vectors, const Run& run) {
  require_square(a.called("A"));
  require_square(b.called("B"));
  const Index n = a.rows(), count = k.value_or(n);
  require(b.rows() == n, "A and B must have the same size; they have ", n, " and ", b.rows(),
          " rows");
  require(count >= 1 && count <= n, "k must be an integer from 1 to ", n, "; got ", count);
  Workers workers(run);
  require_memory(real(n) * real(5 * n + 2 * count), text("an eigenproblem of size ", n),
                 "reduce it first", workers);
  PerView<Matrix> both;
  workers.views(2, n > 100, [&](Index i) {
    const Data named = i == 0 ? a.called("A") : b.called("B");
    both[i].resize(n, n);
    read_into(named, both[i].data(), workers);
    require_symmetric(both[i].transpose(), named.label(), 1e-8);
  });
  Matrix lower = copy_of(both.y, workers);
  require(cholesky(lower, workers) &&
              (lower.diagonal().array().square() > 4 * kEpsilon * both.y.diagonal().array()).all(),
          "B is not positive definite; add a multiple of the identity to it");
  const Spectrum found = generalized_eigen(std::move(both.x), both.y, lower, count, workers);
  std::copy_n(found.values.data(), count, values(count, 1));
  std::copy_n(found.vectors.data(), n * count, vectors(n, count));
}

void correlate(const Data& a, const Data& b, const Allocate& allocate, const Run& run) {
  const Dataset both = Dataset::pair(a, b);
  Workers workers(run);
  const Matrix correlations = product(unit_columns(read_all(both[0], workers)).transpose(),
                                      unit_columns(read_all(both[1], workers)), workers);
  Eigen::Map<Matrix>(allocate(a.cols(), b.cols()), a.cols(), b.cols()) =
      correlations.cwiseMax(-1).cwiseMin(1);
}

}  // namespace orkcca::detail
