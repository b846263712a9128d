#pragma once

#include "kernels/columns.hpp"

namespace orkcca::detail {

/// A seeded sample of distinct rows: those with the smallest hashes. It does not depend on the
/// order of the rows or on how they are chunked. Since the hash is first of all that of a row's
/// distance from the mean, it survives shifts, rotations and reordered columns too.
struct RowSample {
  RowMatrix hashes;  ///< Of the distance and of the content, ascending.
  Vector counts;     ///< How often each row occurs.
  RowMatrix rows;

  static RowSample of(const Data& data, const char* name, const Columns& columns, bool scale,
                      Index size, std::uint64_t seed, Workers& workers);
  RowSample merged(const RowSample& other, Index size) const;
};

template <class Archive>
void fields(Archive& archive, RowSample& sample) {
  archive(sample.hashes, sample.counts, sample.rows);
}

}  // namespace orkcca::detail
