#include "linalg/products.hpp"

#include "base/memory.hpp"
#include "linalg/backend.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {
namespace {

// One BLAS call takes at most this much of the inner dimension, a few hundredths of a second.
constexpr Index kDepth = 2048;
// Fewer multiplications than this are not worth a second thread.
constexpr double kThreadWork = 1e6;

Matrix zeros(Index rows, Index cols) {
  Matrix matrix(rows, cols);
  prefer_huge_pages(matrix.data(), matrix.size());
  matrix.setZero();
  return matrix;
}

/// Equal pieces of at most `most`, in whole registers.
Index even_step(Index total, Index most) {
  return 8 * ceil_div(ceil_div(total, ceil_div(total, most)), 8);
}

/// Whether a result is so small, and its sums so long, that threads should share the sums.
bool is_long_sum(Out c, Index depth) {
  return depth >= 1024 && depth >= 4 * std::max(c.rows, c.cols) && c.rows * c.cols <= 400 * 400 &&
         real(c.rows * c.cols) * real(depth) > kThreadWork;
}

template <class Dense>
void add_to(Out c, const Dense& part, bool lower_only) {
  for (Index j = 0; j < c.cols; ++j) {
    const Index first = lower_only ? j : 0;
    Eigen::Map<Vector>(c.at(first, j), c.rows - first) +=
        part.col(j).tail(c.rows - first).template cast<double>();
  }
}

/// Calls task(i, j, height, width) for the tiles on and below the diagonal.
void lower_tiles(Index size, Index depth, Workers& workers,
                 const std::function<void(Index, Index, Index, Index)>& task) {
  const bool small = size < 128 || real(size * size) * real(depth) < 2 * kThreadWork;
  const Index step = small ? size : even_step(size, std::clamp<Index>(size / 3, 96, 704));
  const Index tiles = ceil_div(size, step);
  // The half-sized diagonal tiles come last, to even out the threads.
  std::vector<std::pair<Index, Index>> order;
  for (Index band = tiles - 1; band >= 0; --band) {
    for (Index j = 0; j + band < tiles; ++j) order.emplace_back((j + band) * step, j * step);
  }
  workers.each(count_of(order), [&](Index tile) {
    const auto [i, j] = order[tile];
    task(i, j, std::min(step, size - i), std::min(step, size - j));
  });
}

/// The columns from the first to the last that are not all zeros: their start and their end.
/// Keeping to them halves the work on a triangle, and costs a full matrix nothing.
std::pair<Index, Index> nonzero_columns(In a) {
  const auto is_zero = [&](Index j) {
    for (Index i = 0; i < a.rows; ++i) {
      if (*a.at(i, j) != 0) return false;
    }
    return true;
  };
  Index first = 0, end = a.cols;
  while (first < end && is_zero(first)) ++first;
  while (first < end && is_zero(end - 1)) --end;
  return {first, end};
}

/// Calls task(first, count) on pieces of the sums in the product a b, less their zero ends.
template <class Task>
void along_depth(In a, In b, Workers& workers, const Task& task) {
  const auto [a_first, a_end] = nonzero_columns(a);
  const auto [b_first, b_end] = nonzero_columns(b.transposed());
  const Index end = std::min(a_end, b_end);
  for (Index t = std::max(a_first, b_first); t < end; t += kDepth) {
    workers.poll();
    task(t, std::min(kDepth, end - t));
  }
}

/// Tile (i, j) of a a', into c.
template <class T>
void self_product_tile(T alpha, Strided<const T> a, Index i, Index j, T beta, Strided<T> c) {
  if (i == j) return backend::multiply_self(alpha, a.middle_rows(i, c.rows), beta, c);
  backend::multiply(alpha, a.middle_rows(i, c.rows), a.middle_rows(j, c.cols).transposed(), beta,
                    c);
}

}  // namespace

Matrix sum_over(Index total, Index step, Index rows, Index cols, Workers& workers,
                const std::function<void(Index, Index, Matrix&)>& add, Index room) {
  const Index pieces = ceil_div(total, step);
  const Index affordable = room / std::max<Index>(rows * cols, 1);
  Index lanes = 1;
  while (2 * lanes <= std::min<Index>({pieces, affordable, std::max<Index>(pieces / 16, 4), 32})) {
    lanes *= 2;
  }
  std::vector<Matrix> sums(lanes);
  workers.each(lanes, [&](Index lane) {
    sums[lane] = zeros(rows, cols);
    for (Index piece = pieces * lane / lanes; piece < pieces * (lane + 1) / lanes; ++piece) {
      workers.poll();
      add(piece * step, std::min(step, total - piece * step), sums[lane]);
    }
  });
  for (Index lane = 1; lane < lanes; ++lane) sums[0] += sums[lane];
  return std::move(sums[0]);
}

void add_product(double alpha, In a, In b, Out c, Workers& workers) {
  if (c.row_major) {
    return add_product(alpha, b.transposed(), a.transposed(), c.transposed(), workers);
  }
  const Index depth = a.cols;
  if (c.rows == 0 || c.cols == 0 || depth == 0) return;
  if (is_long_sum(c, depth)) {
    const auto add = [&](Index first, Index count, Matrix& sum) {
      backend::multiply<double>(alpha, a.middle_cols(first, count), b.middle_rows(first, count), 1,
                                sum);
    };
    return add_to(c, sum_over(depth, even_step(depth, 512), c.rows, c.cols, workers, add), false);
  }
  Index height = even_step(c.rows, 1024), width = even_step(c.cols, 512);
  const auto tiles = [&] { return ceil_div(c.rows, height) * ceil_div(c.cols, width); };
  while (tiles() < 4 && real(height * width) * real(depth) > kThreadWork &&
         std::max(height, width) >= 96) {
    Index& longer = height >= width ? height : width;
    longer = 8 * ceil_div(longer, 16);
  }
  const Index down = ceil_div(c.rows, height);
  workers.each(tiles(), [&](Index tile) {
    const Index i = tile % down * height, j = tile / down * width;
    const Out part = c.block(i, j, std::min(height, c.rows - i), std::min(width, c.cols - j));
    const In left = a.middle_rows(i, part.rows), right = b.middle_cols(j, part.cols);
    along_depth(left, right, workers, [&](Index t, Index count) {
      backend::multiply<double>(alpha, left.middle_cols(t, count), right.middle_rows(t, count), 1,
                                part);
    });
  });
}

Matrix product(In a, In b, Workers& workers) {
  Matrix result = zeros(a.rows, b.cols);
  add_product(1, a, b, result, workers);
  return result;
}

void add_self_product(double alpha, In a, Out c, Workers& workers) {
  if (a.rows == 0 || a.cols == 0) return;
  if (is_long_sum(c, a.cols)) {
    const auto add = [&](Index first, Index count, Matrix& sum) {
      backend::multiply_self<double>(alpha, a.middle_cols(first, count), 1, sum);
    };
    return add_to(c, sum_over(a.cols, even_step(a.cols, 512), c.rows, c.cols, workers, add), true);
  }
  lower_tiles(c.rows, a.cols, workers, [&](Index i, Index j, Index height, Index width) {
    along_depth(a.middle_rows(i, height), a.middle_rows(j, width).transposed(), workers,
                [&](Index t, Index count) {
                  self_product_tile<double>(alpha, a.middle_cols(t, count), i, j, 1,
                                            c.block(i, j, height, width));
                });
  });
}

void add_self_product(Strided<const float> a, Out c, Workers& workers) {
  lower_tiles(c.rows, a.cols, workers, [&](Index i, Index j, Index height, Index width) {
    Eigen::MatrixXf tile(height, width);
    self_product_tile<float>(1, a, i, j, 0, tile);
    add_to(c.block(i, j, height, width), tile, i == j);
  });
}

void add_padded_self_product(In a, Out c, Workers& workers) {
  const Simd& simd = simd_for(workers);
  if (a.rows > kCachedColumns || &simd == &kBaseline) return add_self_product(1, a, c, workers);
  constexpr Index kBand = 12;
  for (Index j = 0; j < c.cols; j += kBand) {
    const Index first = j / kPanel * kPanel;
    simd.accumulate({Pairing::product, true, std::min(kBand, c.cols - j), a.cols,
                     (a.rows - first) / kPanel, a.at(j, 0), 1, a.stride, a.at(first, 0), kPanel,
                     a.stride, c.at(first, j), c.stride, kPanel});
  }
}

Matrix self_product(In a, Workers& workers) {
  Matrix result = zeros(a.rows, a.rows);
  add_self_product(1, a, result, workers);
  mirror_lower(result);
  return result;
}

void mirror_lower(Matrix& matrix) {
  constexpr Index kBand = 16;
  for (Index band = 0; band < matrix.rows(); band += kBand) {
    for (Index i = band + 1; i < matrix.rows(); ++i) {
      for (Index j = band; j < std::min(i, band + kBand); ++j) matrix(j, i) = matrix(i, j);
    }
  }
}

}  // namespace orkcca::detail
