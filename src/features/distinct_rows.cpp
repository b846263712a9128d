#include "features/distinct_rows.hpp"

#include <set>
#include <utility>

#include "base/random.hpp"
#include "data/row_hash.hpp"

namespace orkcca::detail {
namespace {

DistinctRows up_to(Index most, const std::set<std::uint64_t>& hashes) {
  return count_of(hashes) > most ? DistinctRows{} : DistinctRows{{hashes.begin(), hashes.end()}};
}

}  // namespace

DistinctRows DistinctRows::of(const Dataset& data, Workers& workers) {
  const Index cols = column_starts(data).back();
  std::set<std::uint64_t> seen;
  // The first batch nearly always settles it.
  for (Index start = 0, size = cols + 1; start < data.rows() && count_of(seen) <= cols;
       start += std::exchange(size, std::min<Index>(4 * size, 65536))) {
    Hashes hashes(std::min(size, data.rows() - start));
    for (Index view = 0; view < data.size(); ++view) {
      const Hashes own =
          RowHash(data[view].cols()).of(data[view], start, count_of(hashes), workers);
      for (Index i = 0; i < count_of(own); ++i) hashes[i] = scramble(hashes[i] + own[i]);
    }
    seen.insert(hashes.begin(), hashes.end());
  }
  return up_to(cols, seen);
}

DistinctRows DistinctRows::merged(const DistinctRows& other, Index cols) const {
  if (hashes.empty() || other.hashes.empty()) return {};
  std::set<std::uint64_t> both(hashes.begin(), hashes.end());
  both.insert(other.hashes.begin(), other.hashes.end());
  return up_to(cols, both);
}

}  // namespace orkcca::detail
