#include "linalg/sparse.hpp"

#include "base/check.hpp"
#include "linalg/products.hpp"

namespace orkcca::detail {
namespace {

using PanelRow = Eigen::Array<double, kPanel, 1>;

/// Each lane of rows has partial sums of its own, and should have this many entries for each.
constexpr Index kEntriesPerSum = 32, kMostSparseLanes = 8;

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

void multiply(const SparseRows& a, Index first, const Panels& b, Out out) {
  for (Index j = 0; j < out.cols; j += kPanel) {
    const double* panel = b.at(0, j);
    for (Index i = 0; i < out.rows; ++i) {
      PanelRow sum = PanelRow::Zero();
      each_entry(a, first + i, [&](Index column, double value) {
        sum += value * Eigen::Map<const PanelRow>(panel + column * kPanel);
      });
      for (Index lane = 0; lane < std::min(kPanel, out.cols - j); ++lane) {
        *out.at(i, j + lane) = sum[lane];
      }
    }
  }
}

Matrix product(const SparseRows& a, In b, Workers& workers) {
  const Panels packed(b);
  Matrix result(a.rows(), b.cols);
  prefer_huge_pages(result.data(), result.size());
  // A task reads all of a panel, so it is given as many entries.
  const Index step = std::max<Index>(ceil_div(a.rows(), 4 * kMostSparseLanes), 256);
  workers.ranges(a.rows(), step, [&](Index first, Index count) {
    multiply(a, first, packed, result.middleRows(first, count));
  });
  return result;
}

Matrix transposed_product(const SparseRows& a, In b, Workers& workers) {
  const Index panels = ceil_div(b.cols, kPanel);
  const Index lanes = std::clamp<Index>(count_of(a.values) / (kEntriesPerSum * a.cols), 1,
                                        ceil_div(kMostSparseLanes, std::max<Index>(panels, 1)));
  std::vector<Matrix> sums(panels * lanes);
  workers.each(count_of(sums), [&](Index task) {
    const Index j = task / lanes * kPanel, lane = task % lanes;
    Matrix& sum = sums[task];
    sum.resize(kPanel, a.cols);
    prefer_huge_pages(sum.data(), sum.size());
    sum.setZero();
    PanelRow factors = PanelRow::Zero();
    for (Index row = a.rows() * lane / lanes; row < a.rows() * (lane + 1) / lanes; ++row) {
      for (Index i = 0; i < std::min(kPanel, b.cols - j); ++i) factors[i] = *b.at(row, j + i);
      each_entry(a, row, [&, by = factors](Index column, double value) {
        Eigen::Map<PanelRow>(&sum(0, column)) += value * by;
      });
    }
  });
  Matrix result(a.cols, b.cols);
  workers.each(panels, [&](Index panel) {
    Matrix& sum = sums[panel * lanes];
    for (Index lane = 1; lane < lanes; ++lane) sum += sums[panel * lanes + lane];
    const Index width = std::min(kPanel, b.cols - panel * kPanel);
    for (Index i = 0; i < a.cols; ++i) {
      result.row(i).segment(panel * kPanel, width) = sum.col(i).head(width);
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
