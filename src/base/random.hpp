#pragma once

#include <cstdint>
#include <cstring>

#include "base/types.hpp"

namespace orkcca::detail {

/// The increment of SplitMix64: 2^64 over the golden ratio.
inline constexpr std::uint64_t kGoldenGamma = 0x9e3779b97f4a7c15;

/// The SplitMix64 output function.
inline std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// The same for -0 as for 0.
inline std::uint64_t bits_of(double value) {
  value += 0.0;
  std::uint64_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

/// Unlike the distributions of <random>, this gives the same numbers on every platform.
class Random {
 public:
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
      : state_(scramble(scramble(seed + 1) + stream)) {}

  std::uint64_t bits() { return scramble(state_ += kGoldenGamma); }
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  Index below(Index bound) { return static_cast<Index>(bits() % bound); }

  /// Entries uniform on [-1, 1).
  Matrix matrix(Index rows, Index cols) {
    Matrix values(rows, cols);
    for (Index i = 0; i < values.size(); ++i) values.data()[i] = 2 * uniform() - 1;
    return values;
  }

  Indices permutation(Index count) {
    Indices order = sequence(count);
    for (Index i = count - 1; i > 0; --i) std::swap(order[i], order[below(i + 1)]);
    return order;
  }

 private:
  std::uint64_t state_;
};

}  // namespace orkcca::detail
