// Hashes of rows: sums over their columns, with random odd factors. Dense and sparse rows get the
// same.
#pragma once

#include <cstdint>

#include "data/columns.hpp"

namespace orkcca::detail {

using Hashes = std::vector<std::uint64_t>;

class RowHash {
 public:
  /// Of the bits.
  explicit RowHash(Index cols);
  /// Of the standardised, rounded values, with each column known by its range.
  explicit RowHash(const Columns& columns);

  /// For each of `hashes`, those of rows [first, first + count). Sparse rows count by their
  /// entries.
  static std::vector<Hashes> of(const std::vector<const RowHash*>& hashes, const Data& data,
                                Index first, Index count, Workers& workers);
  Hashes of(const Data& data, Index first, Index count, Workers& workers) const {
    return std::move(of({this}, data, first, count, workers)[0]);
  }

 private:
  std::uint64_t step(Index column, double value) const;
  template <class Use>
  std::uint64_t with_term(const Use& use) const;

  const Columns* columns_ = nullptr;
  Vector unit_;
  Hashes factors_;
  std::uint64_t of_zeros_ = 0;
};

}  // namespace orkcca::detail
