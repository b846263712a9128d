#include "linalg/products.hpp"

#include "base/memory.hpp"
#include "linalg/multiply.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {
namespace {

// One step takes at most this much of the inner dimension, a few hundredths of a second.
constexpr Index kDepth = 2048;
constexpr Index kHugePage = (2 << 20) / sizeof(double);
// Fewer multiplications than this are not worth a second thread.
constexpr double kThreadWork = 1e6;

/// Equal pieces of at most `most`, in whole tiles.
Index even_step(Index total, Index most) {
  return 24 * ceil_div(ceil_div(total, ceil_div(total, most)), 24);
}

/// Whether a result is so small, and its sums so long, that threads should share the sums.
bool is_long_sum(Out c, Index depth) {
  return depth >= 1024 && depth >= 4 * std::max(c.rows, c.cols) && c.rows * c.cols <= 400 * 400 &&
         real(c.rows * c.cols) * real(depth) > kThreadWork;
}

void add_to(Out c, const Matrix& part, bool lower_only) {
  for (Index j = 0; j < c.cols; ++j) {
    const Index first = lower_only ? j : 0;
    Eigen::Map<Vector>(c.at(first, j), c.rows - first) += part.col(j).tail(c.rows - first);
  }
}

/// The columns from the first to the last that are not all zeros: their start and their end.
/// Keeping to them halves the work on a triangle, and costs a full matrix nothing.
template <class T>
std::pair<Index, Index> nonzero_columns(Strided<const T> a) {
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

/// A run of the sums at a time is packed, and serves as both sides.
template <class T>
void add_runs(double alpha, Strided<const T> a, Out c, Workers& workers) {
  Packed<T> run;
  const Index depth = ceil_div(a.cols, ceil_div(a.cols, kRunDepth));
  for (Index t = 0; t < a.cols; t += depth) {
    const auto columns = a.middle_cols(t, std::min(depth, a.cols - t)).transposed();
    const auto [first, end] = nonzero_columns(columns);
    run.resize(columns.rows, end - first);
    workers.ranges(run.cols(), run.cols() < 2 * kCachedRows ? 2 * kCachedRows : kCachedRows / 2,
                   [&, start = first](Index j, Index count) {
                     run.fill(0, j, columns.middle_cols(start + j, count));
                   });
    add_self_product(alpha, run, c.block(first, first, run.cols(), run.cols()), workers);
  }
}

}  // namespace

Matrix filled(Index rows, Index cols, Workers& workers,
              const std::function<void(Index, Eigen::Ref<Vector>)>& fill) {
  Matrix matrix(rows, cols);
  prefer_huge_pages(matrix.data(), matrix.size());
  workers.ranges(cols, ceil_div(kHugePage, std::max<Index>(rows, 1)),
                 [&](Index first, Index count) {
                   for (Index j = first; j < first + count; ++j) fill(j, matrix.col(j));
                 });
  return matrix;
}

Matrix copy_of(const Matrix& matrix, Workers& workers) {
  if (matrix.size() <= kHugePage) return matrix;
  return filled(matrix.rows(), matrix.cols(), workers,
                [&](Index j, Eigen::Ref<Vector> column) { column = matrix.col(j); });
}

Matrix zeros(Index rows, Index cols, Workers& workers) {
  if (rows * cols <= kHugePage) return Matrix::Zero(rows, cols);
  return filled(rows, cols, workers, [](Index, Eigen::Ref<Vector> column) { column.setZero(); });
}

Matrix lower_identity(Index size, double diagonal, Workers& workers) {
  return filled(size, size, workers, [&](Index j, Eigen::Ref<Vector> column) {
    column.tail(size - std::max<Index>(j - kPanel, 0)).setZero();
    column[j] = diagonal;
  });
}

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
    sums[lane] = zeros(rows, cols, workers);
    for (Index piece = pieces * lane / lanes; piece < pieces * (lane + 1) / lanes; ++piece) {
      workers.poll();
      add(piece * step, std::min(step, total - piece * step), sums[lane]);
    }
  });
  workers.ranges(lanes > 1 ? rows * cols : 0, 1 << 14, [&](Index first, Index count) {
    for (Index lane = 1; lane < lanes; ++lane) {
      Eigen::Map<Vector>(sums[0].data() + first, count) +=
          Eigen::Map<Vector>(sums[lane].data() + first, count);
    }
  });
  return std::move(sums[0]);
}

void add_product(double alpha, In a, In b, Out c, Workers& workers) {
  if (c.row_major) {
    return add_product(alpha, b.transposed(), a.transposed(), c.transposed(), workers);
  }
  const Index depth = a.cols;
  if (c.rows == 0 || c.cols == 0 || depth == 0) return;
  const Simd& simd = simd_for(workers);
  if (real(c.rows * c.cols) * real(depth) < kThreadWork / 4) return multiply(simd, alpha, a, b, c);
  if (is_long_sum(c, depth)) {
    const auto add = [&](Index first, Index count, Matrix& sum) {
      multiply(simd, alpha, a.middle_cols(first, count), b.middle_rows(first, count), sum);
    };
    return add_to(c, sum_over(depth, even_step(depth, 512), c.rows, c.cols, workers, add), false);
  }
  Index height = even_step(c.rows, 1024), width = even_step(c.cols, 512);
  const auto tiles = [&] { return ceil_div(c.rows, height) * ceil_div(c.cols, width); };
  while (tiles() < 4 && real(height * width) * real(depth) > kThreadWork &&
         std::max(height, width) >= 96) {
    Index& longer = height >= width ? height : width;
    longer = 24 * ceil_div(longer, 48);
  }
  const Index down = ceil_div(c.rows, height);
  workers.each(tiles(), [&](Index tile) {
    const Index i = tile % down * height, j = tile / down * width;
    const Out part = c.block(i, j, std::min(height, c.rows - i), std::min(width, c.cols - j));
    const In left = a.middle_rows(i, part.rows), right = b.middle_cols(j, part.cols);
    along_depth(left, right, workers, [&](Index t, Index count) {
      multiply(simd, alpha, left.middle_cols(t, count), right.middle_rows(t, count), part);
    });
  });
}

Matrix product(In a, In b, Workers& workers) {
  Matrix result = zeros(a.rows, b.cols, workers);
  add_product(1, a, b, result, workers);
  return result;
}

Matrix project_off(In basis, Out columns, Workers& workers) {
  Matrix coordinates = product(basis.transposed(), columns, workers);
  add_product(-1, basis, coordinates, columns, workers);
  return coordinates;
}

template <class T>
void add_self_product(double alpha, const Packed<T>* runs, Index count, Out c, Workers& workers) {
  const Simd& simd = simd_for(workers);
  const Index size = runs->cols();
  const bool small = size <= kCachedRows && real(size * size * runs->depth()) < 4 * kThreadWork;
  // Square tiles suit several runs, whose sums then stay in the cache.
  const Index most = count > 1 ? kCachedRows * kPanelOf<T> / kPanel : kCachedRows;
  const Index height =
      small ? kCachedRows : std::min(48 * ceil_div(size, 48 * (count > 1 ? 5 : 8)), most);
  const Index width = (count > 1 ? 2 : 4) * kCachedRows, down = ceil_div(size, height);
  // The short rows at the top come last, to even out the threads.
  workers.each(down * ceil_div(size, width), [&](Index tile) {
    const Index across = ceil_div(size, width);
    const Index i = (down - 1 - tile / across) * height, j = tile % across * width;
    for (const Packed<T>* run = runs; run < runs + count; ++run) {
      multiply_self(simd, alpha, *run, i, std::min(height, size - i), j, std::min(width, size - j),
                    c);
    }
  });
}
template void add_self_product(double, const Panels*, Index, Out, Workers&);
template void add_self_product(double, const Packed<float>*, Index, Out, Workers&);
template void add_self_product(double, const Packed<ShortPair>*, Index, Out, Workers&);

void add_self_product(double alpha, In a, Out c, Workers& workers) {
  if (a.rows == 0 || a.cols == 0) return;
  if (!is_long_sum(c, a.cols)) return add_runs(alpha, a, c, workers);
  const auto add = [&](Index first, Index count, Matrix& sum) {
    add_runs(alpha, a.middle_cols(first, count), sum, workers);
  };
  add_to(c, sum_over(a.cols, even_step(a.cols, 512), c.rows, c.cols, workers, add), true);
}

void add_self_product(Strided<const float> a, Out c, Workers& workers) {
  add_runs(1, a, c, workers);
}

Matrix self_product(In a, Workers& workers) {
  Matrix result = zeros(a.rows, a.rows, workers);
  add_self_product(1, a, result, workers);
  mirror_lower(result, workers);
  return result;
}

void mirror_lower(Matrix& matrix, Workers& workers) {
  const Index n = matrix.rows(), step = n < 400 ? 400 : 8 * kPanel;
  workers.ranges(n, step, [&](Index first, Index count) {
    for (Index band = first; band < first + count; band += kPanel) {
      for (Index i = band + 1; i < n; ++i) {
        for (Index j = band; j < std::min(i, band + kPanel); ++j) matrix(j, i) = matrix(i, j);
      }
    }
  });
}

}  // namespace orkcca::detail
