// The loops of simd.hpp for any vector type V. Files built with special flags include nothing but
// this and their intrinsics, and keep all of it private: the linker must not be able to pick their
// copy of an inline function for a processor that cannot run it.
#pragma once

#include "simd/simd.hpp"

#if defined(__GNUC__)
#define ORKCCA_UNROLL _Pragma("GCC unroll 16")
#define ORKCCA_PREFETCH(address) __builtin_prefetch(address, 0, 2)
#else
#define ORKCCA_UNROLL
#define ORKCCA_PREFETCH(address)
#endif

namespace orkcca::detail {
namespace {

using Size = std::ptrdiff_t;

/// Rows [row, row + Rows) against every panel, with the sums held in registers.
template <class V, Pairing How, int Rows>
void accumulate_rows(const Accumulation& job, Size row) {
  constexpr int kVectors = kPanel / V::kWidth;
  const Size a_row = job.a_row, a_step = job.a_step, b_step = job.b_step, out_row = job.out_row;
  const Size pace =
      job.upcoming_bytes * V::kRows / ((job.rows + V::kRows) * job.panels * job.depth);
  const char* upcoming = job.upcoming ? static_cast<const char*>(job.upcoming) +
                                            row / V::kRows * job.panels * job.depth * pace
                                      : reinterpret_cast<const char*>(job.a);
  for (Size panel = 0; panel < job.panels; ++panel) {
    double* out = job.out + row * out_row + panel * job.out_panel;
    typename V::Type sums[Rows][kVectors];
    ORKCCA_UNROLL for (int i = 0; i < Rows; ++i) {
      ORKCCA_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[i][v] = job.add ? V::load(out + i * out_row + v * V::kWidth) : V::all(0);
      }
    }
    const double* a = job.a + row * a_row;
    const double* b = job.b + panel * job.b_panel;
    for (Size left = job.depth; left > 0; --left, a += a_step, b += b_step) {
      ORKCCA_PREFETCH(upcoming);
      upcoming += pace;
      ORKCCA_UNROLL for (int i = 0; i < Rows; ++i) {
        const auto left = V::all(a[i * a_row]);
        ORKCCA_UNROLL for (int v = 0; v < kVectors; ++v) {
          const auto right = V::load(b + v * V::kWidth);
          if constexpr (How == Pairing::product) {
            sums[i][v] = V::multiply_add(left, right, sums[i][v]);
          } else if constexpr (How == Pairing::squared_difference) {
            const auto difference = V::subtract(left, right);
            sums[i][v] = V::multiply_add(difference, difference, sums[i][v]);
          } else {
            sums[i][v] = V::add(V::absolute(V::subtract(left, right)), sums[i][v]);
          }
        }
      }
    }
    ORKCCA_UNROLL for (int i = 0; i < Rows; ++i) {
      ORKCCA_UNROLL for (int v = 0; v < kVectors; ++v) {
        V::store(out + i * out_row + v * V::kWidth, sums[i][v]);
      }
    }
  }
}

template <class V, Pairing How, int Rows = V::kRows>
void accumulate_from(const Accumulation& job, Size row) {
  for (; row + Rows <= job.rows; row += Rows) accumulate_rows<V, How, Rows>(job, row);
  if constexpr (Rows > 1) accumulate_from<V, How, Rows / 2>(job, row);
}

template <class V>
void accumulate(const Accumulation& job) {
  switch (job.pairing) {
    case Pairing::product:
      return accumulate_from<V, Pairing::product>(job, 0);
    case Pairing::squared_difference:
      return accumulate_from<V, Pairing::squared_difference>(job, 0);
    case Pairing::absolute_difference:
      return accumulate_from<V, Pairing::absolute_difference>(job, 0);
  }
}

constexpr double inverse_factorial(int n) { return n == 0 ? 1 : inverse_factorial(n - 1) / n; }

/// 1/N! + r/(N+1)! + ... + r^(Last-N)/Last!
template <class V, int N, int Last>
inline typename V::Type series(typename V::Type r) {
  constexpr double kCoefficient = inverse_factorial(N);
  if constexpr (N == Last) {
    return V::all(kCoefficient);
  } else {
    return V::multiply_add(series<V, N + 1, Last>(r), r, V::all(kCoefficient));
  }
}

/// exp(x) - minus for x <= 0, as 2^n (exp(r) - 1) + (2^n - minus) with x = n ln 2 + r.
template <class V>
inline typename V::Type exponential(typename V::Type x, typename V::Type minus) {
  // Adding this rounds to an integer and leaves n + 1023, the exponent field, in the low bits.
  const auto rounder = V::all(0x1.8p52 + 1023);
  x = V::maximum(x, V::all(-709));  // There n + 1023 is 0, and so is 2^n.
  const auto biased = V::multiply_add(x, V::all(1.4426950408889634), rounder);
  const auto n = V::subtract(biased, rounder);
  auto r = V::multiply_add(n, V::all(-0x1.62e42fee00000p-1), x);
  r = V::multiply_add(n, V::all(-0x1.a39ef35793c76p-33), r);
  // Taylor's series to r^13, in three short chains that run side by side.
  const auto r2 = V::multiply(r, r), r4 = V::multiply(r2, r2);
  auto tail = V::multiply_add(series<V, 10, 13>(r), r4, series<V, 6, 9>(r));
  tail = V::multiply_add(tail, r4, series<V, 2, 5>(r));
  const auto power = V::low_bits_to_exponent(biased);
  return V::multiply_add(power, V::multiply_add(tail, r2, r), V::subtract(power, minus));
}

template <class V>
void decay(const Decay& given) {
  const Decay job = given;
  const auto value_at = [&job](Size j) {
    auto distance = V::load(job.in + j);
    if (job.norms) {
      const auto norms = V::add(V::all(job.norm), V::load(job.norms + j));
      distance = V::maximum(V::multiply_add(distance, V::all(-2), norms), V::all(0));
    }
    return exponential<V>(V::multiply(distance, V::all(-job.gamma)), V::all(job.minus));
  };
  for (Size j = 0; j < job.count; j += V::kWidth) {
    const auto values = value_at(j);
    if (j + V::kWidth <= job.count) {
      V::store(job.out + j, values);
    } else {
      double last[V::kWidth];
      V::store(last, values);
      for (Size lane = 0; j + lane < job.count; ++lane) job.out[j + lane] = last[lane];
    }
  }
}

}  // namespace
}  // namespace orkcca::detail
