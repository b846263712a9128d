// Portable code: two lanes, which compilers map to SSE2 or NEON.
#include <cstdint>
#include <cstring>

#if defined(__GNUC__) && defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "simd/loops.hpp"

namespace orkcca::detail {
namespace {

struct Vectors {
#if defined(__GNUC__)
  using Type = double __attribute__((vector_size(16)));
  static constexpr int kWidth = 2, kRows = 3;
  static Type all(double value) { return Type{value, value}; }
#else
  using Type = double;
  static constexpr int kWidth = 1, kRows = 1;
  static Type all(double value) { return value; }
#endif

  static Type load(const double* from) {
    Type a;
    std::memcpy(&a, from, sizeof a);
    return a;
  }
  static void store(double* to, Type a) { std::memcpy(to, &a, sizeof a); }
  static Type add(Type a, Type b) { return a + b; }
  static Type subtract(Type a, Type b) { return a - b; }
  static Type multiply(Type a, Type b) { return a * b; }
#if defined(__GNUC__) && defined(__aarch64__)
  static Type multiply_add(Type a, Type b, Type c) { return vfmaq_f64(c, a, b); }
#else
  static Type multiply_add(Type a, Type b, Type c) { return a * b + c; }
#endif
  static Type maximum(Type a, Type b) { return a > b ? a : b; }
  static Type absolute(Type a) { return maximum(a, -a); }
  static Type low_bits_to_exponent(Type a) {
    std::uint64_t lanes[kWidth];
    std::memcpy(lanes, &a, sizeof a);
    for (std::uint64_t& lane : lanes) lane <<= 52;
    std::memcpy(&a, lanes, sizeof a);
    return a;
  }
};

}  // namespace

const Simd kBaseline = {"baseline", accumulate<Vectors>, decay<Vectors>};

}  // namespace orkcca::detail
