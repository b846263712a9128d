#include <immintrin.h>

#include "simd/loops.hpp"

namespace orkcca::detail {
namespace {

struct Doubles {
  using Scalar = double;
  using Type = __m256d;
  static constexpr int kWidth = 4, kRows = 4;

  static Type all(double value) { return _mm256_set1_pd(value); }
  static Type load(const double* from) { return _mm256_loadu_pd(from); }
  static Type load(const float* from) { return _mm256_cvtps_pd(_mm_loadu_ps(from)); }
  static void store(double* to, Type a) { _mm256_storeu_pd(to, a); }
  static Type add(Type a, Type b) { return _mm256_add_pd(a, b); }
  static Type subtract(Type a, Type b) { return _mm256_sub_pd(a, b); }
  static Type multiply(Type a, Type b) { return _mm256_mul_pd(a, b); }
  static Type divide(Type a, Type b) { return _mm256_div_pd(a, b); }
  static Type multiply_add(Type a, Type b, Type c) { return _mm256_fmadd_pd(a, b, c); }
  static Type maximum(Type a, Type b) { return _mm256_max_pd(a, b); }
  static Type absolute(Type a) { return _mm256_andnot_pd(all(-0.0), a); }
  static double total(Type a) {
    const __m128d half = _mm_add_pd(_mm256_castpd256_pd128(a), _mm256_extractf128_pd(a, 1));
    return _mm_cvtsd_f64(_mm_add_sd(half, _mm_unpackhi_pd(half, half)));
  }
  static Type low_bits_to_exponent(Type a) {
    return _mm256_castsi256_pd(_mm256_slli_epi64(_mm256_castpd_si256(a), 52));
  }
};

struct Floats {
  using Scalar = float;
  using Type = __m256;
  static constexpr int kWidth = 8, kRows = 4;
  static Type all(float value) { return _mm256_set1_ps(value); }
  static Type load(const float* from) { return _mm256_loadu_ps(from); }
  static void store(float* to, Type a) { _mm256_storeu_ps(to, a); }
  static Type multiply_add(Type a, Type b, Type c) { return _mm256_fmadd_ps(a, b, c); }
};

struct Shorts {
  using Scalar = ShortPair;
  using Type = __m256i;
  static constexpr int kWidth = 8, kRows = 4;
  static Type all(Scalar pair) { return _mm256_set1_epi32(pair); }
  static Type load(const Scalar* from) {
    return _mm256_loadu_si256(reinterpret_cast<const Type*>(from));
  }
  static void store(Scalar* to, Type a) { _mm256_storeu_si256(reinterpret_cast<Type*>(to), a); }
  static Type multiply_add(Type a, Type b, Type c) {
    return _mm256_add_epi32(_mm256_madd_epi16(a, b), c);
  }
};

}  // namespace

const Simd kAvx2 = loops_for<Doubles, Floats, Shorts>("avx2");

}  // namespace orkcca::detail
