#include "linalg/sparse.hpp"

#include "base/check.hpp"
#include "linalg/products.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {
namespace {

constexpr Index kSweptWidth = SparseSweep::kMostPanels * kPanel;
/// Rows go through a buffer that stays in the nearest cache.
constexpr Index kSweptRows = 64;
/// Each lane of rows has partial sums of its own, and should have this many entries for each.
constexpr Index kEntriesPerSum = 32, kMostSparseLanes = 4;

/// Of rows from `first` on, with as many columns as `width` takes in whole panels.
SparseSweep sweep(const SparseRows& a, Index first, Index count, Index width, In in, Out out) {
  return {count,
          ceil_div(width, kPanel),
          &a.starts[first],
          a.columns.data(),
          a.values.data(),
          in.data,
          in.stride,
          out.data,
          out.stride};
}

void copy_block(In from, Out to) {
  for (Index j = 0; j < to.cols; ++j) {
    for (Index i = 0; i < to.rows; ++i) *to.at(i, j) = *from.at(i, j);
  }
}

}  // namespace

void require_well_formed(const SparseRows& a) {
  constexpr Index kMost = std::numeric_limits<std::int32_t>::max();
  require(a.cols >= 0 && a.cols <= kMost && a.rows() <= kMost, "a sparse matrix may have at most ",
          kMost, " rows and columns");
  require(!a.starts.empty() && a.starts.front() == 0 && a.starts.back() == count_of(a.values) &&
              a.columns.size() == a.values.size() &&
              std::is_sorted(a.starts.begin(), a.starts.end()),
          "the row starts of a sparse matrix must ascend from 0 to the number of its entries");
  for (Index row = 0; row < a.rows(); ++row) {
    Index last = -1;
    each_entry(a, row, [&](Index column, double) {
      require(column > last && column < a.cols, "the columns in row ", row,
              " of a sparse matrix must ascend, from 0 to at most ", a.cols - 1);
      last = column;
    });
  }
}

void append_rows(SparseRows& to, const SparseRows& from, const Indices& rows) {
  Index entries = count_of(to.values);
  for (const Index row : rows) entries += from.starts[row + 1] - from.starts[row];
  to.columns.reserve(entries);
  to.values.reserve(entries);
  for (const Index row : rows) {
    each_entry(from, row, [&](Index column, double value) { add_entry(to, column, value); });
    end_row(to);
  }
}

RowMatrix padded_rows(In b) {
  RowMatrix rows(b.rows, whole_panels(b.cols));
  prefer_huge_pages(rows.data(), rows.size());
  for (Index i = 0; i < b.rows; i += kSweptRows) {
    auto block = rows.middleRows(i, std::min(kSweptRows, b.rows - i));
    block.setZero();
    copy_block(b.middle_rows(i, block.rows()), block.leftCols(b.cols));
  }
  return rows;
}

void multiply(const Simd& simd, const SparseRows& a, Index first, const RowMatrix& b, Out out) {
  RowMatrix sums(std::min(kSweptRows, out.rows), kSweptWidth);
  for (Index j = 0; j < out.cols; j += kSweptWidth) {
    const Index width = std::min(kSweptWidth, out.cols - j);
    for (Index row = 0; row < out.rows; row += kSweptRows) {
      const Index count = std::min(kSweptRows, out.rows - row);
      simd.gather(sweep(a, first + row, count, width, b.middleCols(j, width), sums));
      copy_block(sums, out.block(row, j, count, width));
    }
  }
}

Matrix product(const SparseRows& a, In b, Workers& workers) {
  const RowMatrix padded = padded_rows(b);
  Matrix result(a.rows(), b.cols);
  prefer_huge_pages(result.data(), result.size());
  workers.ranges(a.rows(), 64 * kSweptRows, [&](Index first, Index count) {
    multiply(simd_for(workers), a, first, padded, result.middleRows(first, count));
  });
  return result;
}

Matrix transposed_product(const SparseRows& a, In b, Workers& workers) {
  const Index stretches = ceil_div(b.cols, kSweptWidth);
  Index lanes = 1;
  while (2 * lanes * stretches <= kMostSparseLanes &&
         2 * lanes * kEntriesPerSum * a.cols <= count_of(a.values))
    lanes *= 2;
  std::vector<RowMatrix> sums(stretches * lanes);
  workers.each(count_of(sums), [&](Index task) {
    const Index j = task / lanes * kSweptWidth, width = std::min(kSweptWidth, b.cols - j),
                lane = task % lanes;
    RowMatrix& sum = sums[task];
    sum.resize(a.cols, whole_panels(width));
    prefer_huge_pages(sum.data(), sum.size());
    sum.setZero();
    RowMatrix factors = RowMatrix::Zero(kSweptRows, kSweptWidth);
    const Index end = a.rows() * (lane + 1) / lanes;
    for (Index row = a.rows() * lane / lanes; row < end; row += kSweptRows) {
      const Index count = std::min(kSweptRows, end - row);
      copy_block(b.block(row, j, count, width), factors.topLeftCorner(count, width));
      simd_for(workers).scatter(sweep(a, row, count, width, factors, sum));
    }
  });
  Matrix result(a.cols, b.cols);
  prefer_huge_pages(result.data(), result.size());
  workers.ranges(a.cols, 4 * kSweptRows, [&](Index first, Index count) {
    for (Index j = 0; j < b.cols; j += kSweptWidth) {
      const Index own = j / kSweptWidth * lanes;
      auto sum = sums[own].middleRows(first, count);
      for (Index lane = 1; lane < lanes; ++lane) sum += sums[own + lane].middleRows(first, count);
      copy_block(sum, result.block(first, j, count, std::min(kSweptWidth, b.cols - j)));
    }
  });
  return result;
}

ColumnIndex::ColumnIndex(const SparseRows& a, const Indices& rows) {
  Index entries = 0;
  for (const Index row : rows) entries += a.starts[row + 1] - a.starts[row];
  // Most columns that the rows lack then find an empty bucket.
  while (mask_ < std::min(8 * entries, a.cols)) mask_ = 2 * mask_ + 1;
  starts_.resize(mask_ + 3);
  for (const Index row : rows) {
    each_entry(a, row, [&](Index column, double) { ++starts_[(column & mask_) + 2]; });
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  entries_.resize(entries);
  for (std::int32_t i = 0; i < count_of(rows); ++i) {
    each_entry(a, rows[i], [&](std::int32_t column, double value) {
      entries_[starts_[(column & mask_) + 1]++] = {column, i, value};
    });
  }
}

}  // namespace orkcca::detail
