#include "kernels/median.hpp"

#include "base/memory.hpp"
#include "linalg/products.hpp"

namespace orkcca::detail {
namespace {

constexpr Index kStrip = 96;

/// Positive doubles sort as their bits do. A bin is an exponent and the next three bits.
constexpr Index kBins = 1 << 14;
Index bin_of(double distance) {
  std::uint64_t bits;
  std::memcpy(&bits, &distance, sizeof bits);
  return static_cast<Index>(bits >> 49);
}

using Weighted = std::pair<double, double>;

/// The value at which the weights, in order of value, first add up to `rank`.
double select(std::vector<Weighted>& values, double rank) {
  auto first = values.begin(), last = values.end();
  while (last - first > 1) {
    const auto middle = first + (last - first) / 2;
    std::nth_element(first, middle, last,
                     [](const Weighted& a, const Weighted& b) { return a.first < b.first; });
    double below = 0;
    for (auto value = first; value != middle; ++value) below += value->second;
    if (below >= rank) {
      last = middle;
    } else {
      rank -= below;
      first = middle;
    }
  }
  return first->first;
}

}  // namespace

double median_distance(const Distances& between, const Vector& counts, Workers& workers) {
  const Index n = counts.size(), strips = ceil_div(n, kStrip);
  Vector stored(strips * (strips + 1) / 2 * kStrip * kStrip);
  prefer_huge_pages(stored.data(), stored.size());
  // The rows from `first` on, against all before them and themselves.
  const auto strip = [&](Index first) {
    const Index number = first / kStrip;
    return Out(&stored[number * (number + 1) / 2 * kStrip * kStrip], kStrip, first + kStrip,
               first + kStrip, true);
  };
  const auto each_pair = [&](Index first, Index count, const auto& visit) {
    for (Index i = first; i < first + count; ++i) {
      const double* distances = strip(first).at(i - first, 0);
      for (Index j = 0; j < i; ++j) {
        if (distances[j] > 0) visit(distances[j], counts[i] * counts[j]);
      }
    }
  };

  // A histogram narrows the search to a bin or two. The longest strips go first.
  const Matrix weights =
      sum_over(strips, 1, kBins, 1, workers, [&](Index turn, Index, Matrix& sum) {
        const Index first = (strips - 1 - turn) * kStrip, count = std::min(kStrip, n - first);
        between(first, count, strip(first));
        each_pair(first, count, [&](double value, double weight) { sum(bin_of(value)) += weight; });
      });
  const double total = weights.sum();
  if (total == 0) return 0;
  // Where the weights split evenly, but for the rounding of their sums, it lies between two values.
  const double low_rank = total / 2 * (1 - 1e-11), high_rank = total / 2 * (1 + 1e-11);
  Index low_bin = 0;
  double below = 0;
  while (below + weights(low_bin) < low_rank) below += weights(low_bin++);
  Index high_bin = low_bin;
  for (double sum = below + weights(low_bin); sum < high_rank;) sum += weights(++high_bin);

  std::vector<std::vector<Weighted>> found(strips);
  workers.ranges(n, kStrip, [&](Index first, Index count) {
    each_pair(first, count, [&](double value, double weight) {
      if (static_cast<std::size_t>(bin_of(value) - low_bin) <=
          static_cast<std::size_t>(high_bin - low_bin)) {
        found[first / kStrip].emplace_back(value, weight);
      }
    });
  });
  std::vector<Weighted> near;
  for (const auto& part : found) near.insert(near.end(), part.begin(), part.end());
  return select(near, low_rank - below) / 2 + select(near, high_rank - below) / 2;
}

}  // namespace orkcca::detail
