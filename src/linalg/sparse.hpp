// Products of compressed sparse rows.
#pragma once

#include "base/workers.hpp"
#include "linalg/panels.hpp"

namespace orkcca::detail {

/// Calls visit(column, value) for each entry of a row.
template <class Visit>
void each_entry(const SparseRows& a, Index row, const Visit& visit) {
  for (Index at = a.starts[row]; at < a.starts[row + 1]; ++at) visit(a.columns[at], a.values[at]);
}

/// Adds an entry to the row that is being written, unless it is 0.
inline void add_entry(SparseRows& a, Index column, double value) {
  if (value == 0) return;
  a.columns.push_back(static_cast<std::int32_t>(column));
  a.values.push_back(value);
}
inline void end_row(SparseRows& a) { a.starts.push_back(count_of(a.values)); }

/// Refuses positions that are out of range or out of order.
void require_well_formed(const SparseRows& a);
void append_rows(SparseRows& to, const SparseRows& from, const Indices& rows);

/// Row by row, with zeros up to whole panels.
RowMatrix padded_rows(In b);
/// out = rows [first, first + out.rows) of a, times such a b. On this thread.
void multiply(const Simd& simd, const SparseRows& a, Index first, const RowMatrix& b, Out out);
/// a b
Matrix product(const SparseRows& a, In b, Workers& workers);
/// a' b
Matrix transposed_product(const SparseRows& a, In b, Workers& workers);

/// The entries of some rows by their columns: an inverted index. Its size does not depend on the
/// number of columns, which share buckets if they are many.
class ColumnIndex {
 public:
  ColumnIndex(const SparseRows& a, const Indices& rows);

  /// Calls visit(position among the rows, value) for each entry in a column, in order.
  template <class Visit>
  void each(Index column, const Visit& visit) const {
    const Index bucket = column & mask_;
    for (Index at = starts_[bucket]; at < starts_[bucket + 1]; ++at) {
      if (entries_[at].column == column) visit(entries_[at].row, entries_[at].value);
    }
  }

 private:
  struct Entry {
    std::int32_t column, row;
    double value;
  };
  Index mask_ = 0;
  Indices starts_;
  std::vector<Entry> entries_;
};

/// Calls visit(i, term) for the terms of entries (i, j) of a' a with i >= j, by Gustavson's (1978)
/// method. Only the rows of `index` count, which are those from `first` on.
template <class Visit>
void each_lower_term(const SparseRows& a, const ColumnIndex& index, Index first, Index j,
                     const Visit& visit) {
  const std::int32_t* columns = a.columns.data();
  const double* values = a.values.data();
  index.each(j, [&](Index row, double value) {
    // The row has an entry in column j, which ends the walk.
    Index at = a.starts[first + row + 1];
    do {
      --at;
      visit(columns[at], value * values[at]);
    } while (columns[at] != j);
  });
}

}  // namespace orkcca::detail
