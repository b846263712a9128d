#include "kernels/sample.hpp"

#include <map>

#include "base/random.hpp"

namespace orkcca::detail {
namespace {

using Hashes = std::pair<double, double>;

double hash(const double* values, Index count, std::uint64_t seed) {
  std::uint64_t state = scramble(seed + 1);
  for (Index j = 0; j < count; ++j) {
    const double value = values[j] + 0.0;  // Makes -0 into 0.
    std::uint64_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    state = scramble(state ^ bits);
  }
  return static_cast<double>(state >> 11);
}

/// Keeps the `size` smallest hashes offered, each with its first row and its count.
class Smallest {
 public:
  explicit Smallest(Index size) : size_(size) {}

  void offer(const Hashes& hashes, Index row, double count) {
    if (count_of(kept_) == size_ && hashes > kept_.rbegin()->first) return;
    kept_.try_emplace(hashes, row, 0.0).first->second.second += count;
    if (count_of(kept_) > size_) kept_.erase(std::prev(kept_.end()));
  }

  RowSample sample(Index cols, const std::function<void(Index, double*)>& read_row) const {
    const Index size = count_of(kept_);
    RowSample result{RowMatrix(size, 2), Vector(size), RowMatrix(size, cols)};
    Index i = 0;
    for (const auto& [hashes, row_and_count] : kept_) {
      result.hashes.row(i) << hashes.first, hashes.second;
      result.counts[i] = row_and_count.second;
      read_row(row_and_count.first, &result.rows(i++, 0));
    }
    return result;
  }

 private:
  Index size_;
  std::map<Hashes, std::pair<Index, double>> kept_;
};

}  // namespace

RowSample RowSample::of(const Data& data, const char* name, const Columns& columns, bool scale,
                        Index size, std::uint64_t seed, Workers& workers) {
  Vector unit = columns.deviation();
  if (!scale) unit.setConstant(length(unit));
  unit = inverse_or_zero(unit);
  constexpr Index kBatch = 65536;
  Smallest smallest(size);
  std::vector<Hashes> hashes(std::min(kBatch, data.rows()));
  for (Index batch = 0; batch < data.rows(); batch += kBatch) {
    const Index rows = std::min(kBatch, data.rows() - batch);
    workers.ranges(rows, rows_per_block(data.cols()), [&](Index first, Index count) {
      RowMatrix block = read_rows(data, name, batch + first, count);
      for (Index i = 0; i < count; ++i)
        hashes[first + i].second = hash(&block(i, 0), data.cols(), seed);
      columns.center_and_scale(block, unit);
      for (Index i = 0; i < count; ++i) {
        const double distance = static_cast<float>(block.row(i).squaredNorm());  // Hides rounding.
        hashes[first + i].first = hash(&distance, 1, seed);
      }
    });
    for (Index i = 0; i < rows; ++i) smallest.offer(hashes[i], batch + i, 1);
  }
  return smallest.sample(data.cols(), [&](Index row, double* out) { data.read(row, 1, out, 0); });
}

RowSample RowSample::merged(const RowSample& other, Index size) const {
  Smallest smallest(size);
  Index row = 0;
  for (const RowSample* part : {this, &other}) {
    for (Index i = 0; i < part->rows.rows(); ++i) {
      smallest.offer({part->hashes(i, 0), part->hashes(i, 1)}, row++, part->counts[i]);
    }
  }
  return smallest.sample(rows.cols(), [&](Index i, double* out) {
    std::copy_n(i < rows.rows() ? &rows(i, 0) : &other.rows(i - rows.rows(), 0), rows.cols(), out);
  });
}

}  // namespace orkcca::detail
