#include "data/row_hash.hpp"

#include <map>

#include "base/random.hpp"
#include "data/sparse.hpp"

namespace orkcca::detail {

RowHash::RowHash(Index cols)
    : factors_(collect(cols, [](Index j) { return Random(j).bits() | 1; })) {}

RowHash::RowHash(const Columns& columns)
    : columns_(&columns), unit_(inverse_or_zero(columns.deviation())), factors_(columns.count()) {
  std::map<std::uint64_t, std::uint64_t> earlier_alike;
  for (Index j = 0; j < columns.count(); ++j) {
    if (unit_[j] == 0) continue;
    const std::uint64_t range =
        scramble(scramble(step(j, columns.lowest[j])) + step(j, columns.highest[j]));
    factors_[j] = scramble(range + earlier_alike[range]++) | 1;
    of_zeros_ += factors_[j] * step(j, 0);
  }
}

/// A standardised value in steps of 2^-20: coarse enough to hide rounding errors. The odd offset
/// keeps round numbers off the edges of the steps.
std::uint64_t RowHash::step(Index j, double value) const {
  const double standardized = (value - columns_->anchor[j] - columns_->offset[j]) * unit_[j];
  // The last sum rounds to a whole number of steps, which its low bits then hold.
  return bits_of(standardized - 0.118 * 0x1p-20 + 0x1.8p32);
}

/// use(term), where term(column, value) is what a value adds to the hash.
template <class Use>
std::uint64_t RowHash::with_term(const Use& use) const {
  if (columns_) return use([this](Index j, double value) { return factors_[j] * step(j, value); });
  return scramble(use([this](Index j, double value) {
    // Short numbers differ only in their high bits, which a product would push out.
    const std::uint64_t bits = bits_of(value);
    return factors_[j] * (bits ^ bits >> 52 ^ bits >> 31);
  }));
}

std::vector<Hashes> RowHash::of(const std::vector<const RowHash*>& hashes, const Data& data,
                                Index first, Index count, Workers& workers) {
  std::vector<Hashes> found(hashes.size(), Hashes(count));
  const Sparse* sparse = sparse_of(data);
  workers.ranges(count, sparse ? 4096 : rows_per_block(data.cols()), [&](Index start, Index rows) {
    const RowMatrix block = sparse ? RowMatrix() : read_rows(data, first + start, rows);
    for (std::size_t kind = 0; kind < hashes.size(); ++kind) {
      for (Index i = 0; i < rows; ++i) {
        found[kind][start + i] = hashes[kind]->with_term([&](const auto& term) {
          std::uint64_t sum = 0;
          for (Index j = 0; j < block.cols(); ++j) sum += term(j, block(i, j));
          if (!sparse) return sum;
          each_entry(sparse->entries(), first + start + i,
                     [&](Index j, double value) { sum += term(j, value) - term(j, 0); });
          return sum + hashes[kind]->of_zeros_;
        });
      }
    }
  });
  return found;
}

}  // namespace orkcca::detail
