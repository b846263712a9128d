#include <immintrin.h>

#include "simd/loops.hpp"

namespace orkcca::detail {
namespace {

struct Doubles {
  using Scalar = double;
  using Type = __m512d;
  static constexpr int kWidth = 8, kRows = 8;

  static Type all(double value) { return _mm512_set1_pd(value); }
  static Type load(const double* from) { return _mm512_loadu_pd(from); }
  static Type load(const float* from) { return _mm512_maskz_cvtps_pd(0xff, _mm256_loadu_ps(from)); }
  static void store(double* to, Type a) { _mm512_storeu_pd(to, a); }
  static Type add(Type a, Type b) { return _mm512_add_pd(a, b); }
  static Type subtract(Type a, Type b) { return _mm512_sub_pd(a, b); }
  static Type multiply(Type a, Type b) { return _mm512_mul_pd(a, b); }
  static Type divide(Type a, Type b) { return _mm512_div_pd(a, b); }
  static Type multiply_add(Type a, Type b, Type c) { return _mm512_fmadd_pd(a, b, c); }
  static Type maximum(Type a, Type b) { return _mm512_maskz_max_pd(0xff, a, b); }
  static Type absolute(Type a) { return _mm512_abs_pd(a); }
  static double total(Type a) {
    const __m256d half = _mm256_add_pd(_mm512_maskz_extractf64x4_pd(0xf, a, 0),
                                       _mm512_maskz_extractf64x4_pd(0xf, a, 1));
    const __m128d quarter =
        _mm_add_pd(_mm256_castpd256_pd128(half), _mm256_extractf128_pd(half, 1));
    return _mm_cvtsd_f64(_mm_add_sd(quarter, _mm_unpackhi_pd(quarter, quarter)));
  }
  static Type low_bits_to_exponent(Type a) {
    return _mm512_castsi512_pd(_mm512_maskz_slli_epi64(0xff, _mm512_castpd_si512(a), 52));
  }
};

struct Floats {
  using Scalar = float;
  using Type = __m512;
  static constexpr int kWidth = 16, kRows = 8;
  static Type all(float value) { return _mm512_set1_ps(value); }
  static Type load(const float* from) { return _mm512_loadu_ps(from); }
  static void store(float* to, Type a) { _mm512_storeu_ps(to, a); }
  static Type multiply_add(Type a, Type b, Type c) { return _mm512_fmadd_ps(a, b, c); }
};

struct Shorts {
  using Scalar = ShortPair;
  using Type = __m512i;
  static constexpr int kWidth = 16, kRows = 8;
  static Type all(Scalar pair) { return _mm512_set1_epi32(pair); }
  static Type load(const Scalar* from) {
    return _mm512_loadu_si512(reinterpret_cast<const Type*>(from));
  }
  static void store(Scalar* to, Type a) { _mm512_storeu_si512(reinterpret_cast<Type*>(to), a); }
  static Type multiply_add(Type a, Type b, Type c) {
    return _mm512_add_epi32(_mm512_madd_epi16(a, b), c);
  }
};

}  // namespace

const Simd kAvx512 = loops_for<Doubles, Floats, Shorts>("avx512");

}  // namespace orkcca::detail
