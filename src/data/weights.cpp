#include "data/weights.hpp"

#include "base/check.hpp"

namespace orkcca::detail {

SampleSize::SampleSize(Index count, const Vector& weights)
    : rows(count), sum(real(count)), squares(sum) {
  if (weights.size() == 0) return;
  sum = weights.sum();
  squares = weights.squaredNorm();
}

SampleSize& SampleSize::operator+=(const SampleSize& other) {
  rows += other.rows;
  sum += other.sum;
  squares += other.squares;
  return *this;
}

Dataset counted(const Dataset& data) {
  if (data.weights().empty()) return data;
  const Indices rows = data.counted_rows();
  require(!rows.empty(), kAllWeightsZero);
  return count_of(rows) == data.rows() ? data : data.take_rows(rows);
}

}  // namespace orkcca::detail
