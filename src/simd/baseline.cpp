// Portable code: 16 bytes at a time, which compilers map to SSE2 or NEON.
#include <cstdint>
#include <cstring>

#if defined(__GNUC__) && defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "simd/loops.hpp"

namespace orkcca::detail {
namespace {

#if defined(__GNUC__)
#define ORKCCA_VECTOR __attribute__((vector_size(16)))
#else
#define ORKCCA_VECTOR
#endif

template <class T>
struct Vectors {
  using Scalar = T;
  typedef T Type ORKCCA_VECTOR;
  static constexpr int kWidth = sizeof(Type) / sizeof(T), kRows = 4;
  static Type all(T value) { return value - Type{}; }
  template <class Stored>
  static Type load(const Stored* from) {
    T lanes[kWidth];
    for (int lane = 0; lane < kWidth; ++lane) lanes[lane] = from[lane];
    Type a;
    std::memcpy(&a, lanes, sizeof a);
    return a;
  }
  static void store(T* to, Type a) { std::memcpy(to, &a, sizeof a); }
  static Type add(Type a, Type b) { return a + b; }
  static Type subtract(Type a, Type b) { return a - b; }
  static Type multiply(Type a, Type b) { return a * b; }
  static Type divide(Type a, Type b) { return a / b; }
#if defined(__GNUC__) && defined(__aarch64__)
  static Type multiply_add(Type a, Type b, Type c) {
    if constexpr (sizeof(T) == sizeof(double)) {
      return vfmaq_f64(c, a, b);
    } else {
      return vfmaq_f32(c, a, b);
    }
  }
#else
  static Type multiply_add(Type a, Type b, Type c) { return a * b + c; }
#endif
  static Type maximum(Type a, Type b) { return a > b ? a : b; }
  static Type absolute(Type a) { return maximum(a, -a); }
  static T total(Type a) {
    T lanes[kWidth];
    store(lanes, a);
    for (int lane = 1; lane < kWidth; ++lane) lanes[0] += lanes[lane];
    return lanes[0];
  }
  static Type low_bits_to_exponent(Type a) {
    std::uint64_t lanes[kWidth];
    std::memcpy(lanes, &a, sizeof a);
    for (std::uint64_t& lane : lanes) lane <<= 52;
    std::memcpy(&a, lanes, sizeof a);
    return a;
  }
};

}  // namespace

const Simd kBaseline = loops_for<Vectors<double>, Vectors<float>>("baseline");

}  // namespace orkcca::detail
