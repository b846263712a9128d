// The loops of simd.hpp for any vector type V. Files built with special flags include nothing but
// this and their intrinsics, and keep all of it private: the linker must not be able to pick their
// copy of an inline function for a processor that cannot run it.
#pragma once

#include <math.h>

#include "simd/simd.hpp"

namespace orkcca::detail {
namespace {

using Size = std::ptrdiff_t;

/// The widest tile of sums, in vectors. Each is V::kRows high, which fills the registers.
constexpr int kTileVectors = 3;

/// In bytes: about what is multiplied while main memory answers.
constexpr Size kAhead = 768;

template <class T>
constexpr bool kIsInteger = T{1} / 2 == 0;

/// out = alpha sums, on top of out if `add`, for the first `count` lanes.
template <class V>
inline void write(typename V::Type sums, double alpha, const double* __restrict scales, bool add,
                  Size count, double* out) {
  typename V::Scalar lanes[V::kWidth];
  V::store(lanes, sums);
  const auto value = [&](Size j) {
    return (kIsInteger<typename V::Scalar> ? alpha * scales[j] : alpha) * lanes[j];
  };
  // With a constant count, the compiler makes whole vectors of it.
  if (count >= V::kWidth && add) {
    for (Size j = 0; j < V::kWidth; ++j) out[j] += value(j);
  } else if (count >= V::kWidth) {
    for (Size j = 0; j < V::kWidth; ++j) out[j] = value(j);
  } else {
    for (Size j = 0; j < count; ++j) out[j] = (add ? out[j] : 0) + value(j);
  }
}

/// The tile at (row, col), with its sums held in registers.
template <class V, Pairing How, bool Skips, int Rows, int Vectors, class T>
void accumulate_tile(const Accumulation<T>& job, Size row, Size col, const char* upcoming,
                     Size pace) {
  const Size a_row = job.a.row, a_step = job.a.step, b_step = job.b.step, out_row = job.out_row;
  double* out = job.out + row * out_row + col;
  typename V::Type sums[Rows][Vectors];
  const T* b[Vectors];
  ORKCCA_UNROLL for (int v = 0; v < Vectors; ++v) {
    const Size j = col + v * V::kWidth;
    b[v] = job.b.data + j / kPanelOf<T> * job.b.panel + j % kPanelOf<T>;
    ORKCCA_UNROLL for (int i = 0; i < Rows; ++i) {
      sums[i][v] = V::all(0);
      for (int lane = 0; lane < V::kWidth; lane += kPanel) {
        ORKCCA_PREFETCH(out + i * out_row + v * V::kWidth + lane);
      }
    }
  }
  const T* a = job.a.data + row * a_row;
  // With nothing else to fetch, it is what lies ahead in each row of `a` in turn.
  Size turn = 0;
  if (pace == 0) {
    upcoming = reinterpret_cast<const char*>(a) + kAhead;
    pace = a_step * Size{sizeof(T)};
    turn = a_row * Size{sizeof(T)};
  }
  const std::int32_t* steps = job.steps;
  for (Size done = 0, depth = job.depth; done < depth; ++done) {
    const Size t = Skips ? steps[done] : done;
    if constexpr (!Skips) ORKCCA_PREFETCH(upcoming + t * pace + (t & (Rows - 1)) * turn);
    typename V::Type right[Vectors];
    ORKCCA_UNROLL for (int v = 0; v < Vectors; ++v) right[v] = V::load(b[v] + t * b_step);
    ORKCCA_UNROLL for (int i = 0; i < Rows; ++i) {
      const auto left = V::all(a[i * a_row + t * a_step]);
      ORKCCA_UNROLL for (int v = 0; v < Vectors; ++v) {
        if constexpr (How == Pairing::product) {
          sums[i][v] = V::multiply_add(left, right[v], sums[i][v]);
        } else if constexpr (How == Pairing::squared_difference) {
          const auto difference = V::subtract(left, right[v]);
          sums[i][v] = V::multiply_add(difference, difference, sums[i][v]);
        } else {
          sums[i][v] = V::add(V::absolute(V::subtract(left, right[v])), sums[i][v]);
        }
      }
    }
  }
  const double alpha = job.alpha;
  const bool add = job.add;
  const Size last = job.cols - col - (Vectors - 1) * V::kWidth;
  ORKCCA_UNROLL for (int i = 0; i < Rows; ++i) {
    const double factor = kIsInteger<T> ? alpha * job.row_scales[row + i] : alpha;
    ORKCCA_UNROLL for (int v = 0; v < Vectors; ++v) {
      write<V>(sums[i][v], factor, kIsInteger<T> ? job.col_scales + col + v * V::kWidth : nullptr,
               add, v + 1 < Vectors ? V::kWidth : last, out + i * out_row + v * V::kWidth);
    }
  }
}

template <class V, Pairing How, bool Skips = false, int Rows = V::kRows, class T>
void accumulate_from(const Accumulation<T>& job, Size row) {
  constexpr Size kWide = kTileVectors * V::kWidth;
  const Size across = (job.cols + kWide - 1) / kWide;
  const Size pace = Rows == V::kRows && job.upcoming && job.rows >= Rows
                        ? job.upcoming_bytes / (job.rows / Rows * across * job.depth)
                        : 0;
  const char* upcoming = static_cast<const char*>(job.upcoming);
  for (; row + Rows <= job.rows; row += Rows) {
    for (Size col = 0; col < job.cols; col += kWide, upcoming += pace * job.depth) {
      const Size left = job.cols - col;
      (left > 2 * V::kWidth ? accumulate_tile<V, How, Skips, Rows, 3, T>
       : left > V::kWidth
           ? accumulate_tile<V, How, Skips, Rows, 2, T>
           : accumulate_tile<V, How, Skips, Rows, 1, T>)(job, row, col, upcoming, pace);
    }
  }
  if constexpr (Rows > 1) {
    if (row < job.rows) accumulate_from<V, How, Skips, Rows / 2>(job, row);
  }
}

template <class V>
void accumulate(const Accumulation<typename V::Scalar>& job) {
  if constexpr (sizeof(typename V::Scalar) == sizeof(double)) {
    if (job.pairing == Pairing::squared_difference) {
      return accumulate_from<V, Pairing::squared_difference>(job, 0);
    }
    if (job.pairing == Pairing::absolute_difference) {
      return accumulate_from<V, Pairing::absolute_difference>(job, 0);
    }
  }
  if constexpr (!kIsInteger<typename V::Scalar>) {
    if (job.steps) return accumulate_from<V, Pairing::product, true>(job, 0);
  }
  accumulate_from<V, Pairing::product>(job, 0);
}

/// The columns from `col` on, Cols at a time.
template <class V, bool Down, bool Across, int Cols = V::kRows>
void matrix_vector_from(const MatrixVector& given, Size col) {
  const MatrixVector job = given;
  const Size whole = job.rows / V::kWidth * V::kWidth;
  for (; col + Cols <= job.cols; col += Cols) {
    const double* a = job.a + col * job.stride;
    typename V::Type x[Cols], dots[Cols];
    ORKCCA_UNROLL for (int j = 0; j < Cols; ++j) {
      x[j] = V::all(Down ? job.x[col + j] : 0);
      dots[j] = V::all(0);
    }
    for (Size i = 0; i < whole; i += V::kWidth) {
      auto y = Down ? V::load(job.y + i) : V::all(0);
      const auto u = Across ? V::load(job.u + i) : V::all(0);
      ORKCCA_UNROLL for (int j = 0; j < Cols; ++j) {
        const auto entries = V::load(a + j * job.stride + i);
        if constexpr (Down) y = V::multiply_add(entries, x[j], y);
        if constexpr (Across) dots[j] = V::multiply_add(entries, u, dots[j]);
      }
      if constexpr (Down) V::store(job.y + i, y);
    }
    ORKCCA_UNROLL for (int j = 0; j < Cols; ++j) {
      double lanes[V::kWidth];
      V::store(lanes, dots[j]);
      ORKCCA_UNROLL for (int lane = V::kWidth - 1; lane > 0; --lane) lanes[lane / 2] += lanes[lane];
      for (Size i = whole; i < job.rows; ++i) {
        if constexpr (Down) job.y[i] += a[j * job.stride + i] * job.x[col + j];
        if constexpr (Across) lanes[0] += a[j * job.stride + i] * job.u[i];
      }
      if constexpr (Across) job.v[col + j] += lanes[0];
    }
  }
  if constexpr (Cols > 1) matrix_vector_from<V, Down, Across, Cols / 2>(job, col);
}

template <class V>
void matrix_vector(const MatrixVector& job) {
  if (!job.v) return matrix_vector_from<V, true, false>(job, 0);
  if (!job.y) return matrix_vector_from<V, false, true>(job, 0);
  matrix_vector_from<V, true, true>(job, 0);
}

/// The columns from `col` on, Cols at a time.
template <class V, int Cols, class T>
inline void project_from(const RowProduct<T>& job, Size col) {
  // Few columns take several sums each, so that none waits for its last step.
  constexpr int kSums = Cols < 4 ? 4 / Cols : 1;
  const Size size = job.size;
  for (; col + Cols <= job.cols; col += Cols) {
    const double* weights = job.weights + col * size;
    typename V::Type sums[kSums][Cols];
    const auto add = [&](int sum, Size i) {
      const auto centered = V::subtract(V::load(job.row + i), V::load(job.center + i));
      ORKCCA_UNROLL for (int j = 0; j < Cols; ++j) {
        sums[sum][j] = V::multiply_add(V::load(weights + j * size + i), centered, sums[sum][j]);
      }
    };
    ORKCCA_UNROLL for (int at = 0; at < kSums * Cols; ++at) sums[at / Cols][at % Cols] = V::all(0);
    Size i = 0;
    for (; i + kSums * V::kWidth <= size; i += kSums * V::kWidth) {
      ORKCCA_UNROLL for (int sum = 0; sum < kSums; ++sum) add(sum, i + sum * V::kWidth);
    }
    for (; kSums > 1 && i + V::kWidth <= size; i += V::kWidth) add(0, i);
    double totals[Cols];
    ORKCCA_UNROLL for (int j = 0; j < Cols; ++j) {
      ORKCCA_UNROLL for (int sum = 1; sum < kSums; ++sum) {
        sums[0][j] = V::add(sums[0][j], sums[sum][j]);
      }
      totals[j] = V::total(sums[0][j]) - job.offset[col + j];
    }
    for (int left = V::kWidth - 1; left > 0 && i < size; --left, ++i) {
      const double centered = job.row[i] - job.center[i];
      ORKCCA_UNROLL for (int j = 0; j < Cols; ++j) totals[j] += weights[j * size + i] * centered;
    }
    ORKCCA_UNROLL for (int j = 0; j < Cols; ++j) job.out[col + j] = totals[j];
  }
  if constexpr (Cols > 1) {
    if (col < job.cols) project_from<V, Cols / 2>(job, col);
  }
}

template <class V, class T>
void project(const RowProduct<T>& job) {
  if (job.cols == 1) return project_from<V, 1>(job, 0);
  job.cols < 4 ? project_from<V, 2>(job, 0) : project_from<V, 8>(job, 0);
}

template <class V, int Panels = SparseSweep::kMostPanels>
void gather(const SparseSweep& given) {
  if constexpr (Panels > 1) {
    if (given.panels < Panels) return gather<V, Panels - 1>(given);
  }
  const SparseSweep job = given;
  constexpr int kVectors = Panels * kPanel / V::kWidth;
  for (Size i = 0; i < job.rows; ++i) {
    typename V::Type sums[kVectors];
    ORKCCA_UNROLL for (int v = 0; v < kVectors; ++v) sums[v] = V::all(0);
    for (Size at = job.starts[i], end = job.starts[i + 1]; at < end; ++at) {
      const double* row = job.in + job.columns[at] * job.in_row;
      const auto value = V::all(job.values[at]);
      ORKCCA_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[v] = V::multiply_add(value, V::load(row + v * V::kWidth), sums[v]);
      }
    }
    ORKCCA_UNROLL for (int v = 0; v < kVectors; ++v)
        V::store(job.out + i * job.out_row + v * V::kWidth, sums[v]);
  }
}

template <class V, int Panels = SparseSweep::kMostPanels>
void scatter(const SparseSweep& given) {
  if constexpr (Panels > 1) {
    if (given.panels < Panels) return scatter<V, Panels - 1>(given);
  }
  const SparseSweep job = given;
  constexpr int kVectors = Panels * kPanel / V::kWidth;
  constexpr Size kAhead = 12;  // About the entries that one fetch takes the time of.
  const Size last = job.starts[job.rows] - 1;
  for (Size i = 0; i < job.rows; ++i) {
    typename V::Type factors[kVectors];
    ORKCCA_UNROLL for (int v = 0; v < kVectors; ++v) factors[v] =
        V::load(job.in + i * job.in_row + v * V::kWidth);
    for (Size at = job.starts[i], end = job.starts[i + 1]; at < end; ++at) {
      const double* later =
          job.out + job.columns[at + kAhead < last ? at + kAhead : last] * job.out_row;
      ORKCCA_UNROLL for (int panel = 0; panel < Panels; ++panel)
          ORKCCA_PREFETCH(later + panel * kPanel);
      double* row = job.out + job.columns[at] * job.out_row;
      const auto value = V::all(job.values[at]);
      ORKCCA_UNROLL for (int v = 0; v < kVectors; ++v) {
        V::store(row + v * V::kWidth,
                 V::multiply_add(value, factors[v], V::load(row + v * V::kWidth)));
      }
    }
  }
}

template <class V>
void substitute(const Substitution& given) {
  const Substitution job = given;
  for (Size i = 0; i < job.size; ++i) {
    const double* t = job.t.data + i * job.t.row;
    for (double* x = job.x; x < job.x + job.cols; x += V::kWidth) {
      auto rest = V::load(x + i * job.x_row);
      for (Size j = 0; j < i; ++j) {
        rest = V::multiply_add(V::all(-t[j * job.t.step]), V::load(x + j * job.x_row), rest);
      }
      V::store(x + i * job.x_row, V::divide(rest, V::all(t[i * job.t.step])));
    }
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

template <class V>
Lattice encode(const Encoding& given) {
  const Encoding job = given;
  auto highest = V::load(job.values), negated_lowest = V::subtract(V::all(0), highest);
  for (Size j = 0; j < job.rows * job.cols; j += V::kWidth) {
    highest = V::maximum(highest, V::load(job.values + j));
    negated_lowest = V::maximum(negated_lowest, V::subtract(V::all(0), V::load(job.values + j)));
  }
  const auto largest = [](typename V::Type vector) {
    double lanes[V::kWidth];
    V::store(lanes, vector);
    for (const double lane : lanes) lanes[0] = lane > lanes[0] ? lane : lanes[0];
    return lanes[0];
  };
  const double middle = (largest(highest) - largest(negated_lowest)) / 2;
  const double up = largest(highest) - middle, down = largest(negated_lowest) + middle;
  const double step = (up > down ? up : down) / (0x1p31 - 2) + 1e-300, steps = 1 / step;
  for (Size i = 0; i < job.rows; ++i) {
    const std::uint32_t key = job.row_keys[i];
    for (Size j = 0; j < job.cols; ++j) {
      const double dither = static_cast<std::int32_t>(key * job.col_keys[j]) * 0x1p-32;
      const double steps_up = (job.values[i * job.cols + j] - middle) * steps + dither;
      // Adding this rounds to an integer.
      job.codes[i * job.cols + j] = static_cast<std::int32_t>(steps_up + 0x1.8p52 - 0x1.8p52);
    }
  }
  return {middle, step};
}

inline void decode(const Decoding& given) {
  const Decoding job = given;
  for (Size i = 0; i < job.rows; ++i) {
    const std::int32_t* __restrict codes = job.codes + i * job.cols;
    double* __restrict values = job.values + i * job.cols;
    const double level = job.lattice.middle - job.row_offsets[i];
    for (Size j = 0; j < job.cols; ++j) {
      values[j] = codes[j] * job.lattice.step + (level - job.col_offsets[j]);
    }
  }
}

inline void narrow(const Narrowing& given) {
  const Narrowing job = given;
  for (Size i = 0; i < job.rows; ++i) {
    const double* in = job.in + i * job.in_row;
    float* out = job.out + i * job.out_row;
    if (job.row_offsets) {
      for (Size j = 0; j < job.cols; ++j) {
        out[j] = static_cast<float>(in[j] - job.row_offsets[i] - job.col_offsets[j]);
      }
    } else {
      for (Size j = 0; j < job.cols; ++j) out[j] = static_cast<float>(in[j]);
    }
  }
}

inline void center(const Centering& given) {
  const Centering job = given;
  const double* __restrict anchor = job.anchor;
  double* __restrict offset = job.offset, * __restrict squares = job.squares;
  for (Size i = 0; i < job.rows; ++i) {
    const double* row = job.values + i * job.row;
    const double weight = job.weights[i];
    for (Size j = 0; j < job.cols; ++j) offset[j] += weight * (row[j] - anchor[j]);
  }
  for (Size j = 0; j < job.cols; ++j) offset[j] /= job.total_weight;
  for (Size i = 0; i < job.rows; ++i) {
    double* __restrict row = job.values + i * job.row;
    const double root = job.roots[i];
    for (Size j = 0; j < job.cols; ++j) {
      row[j] = root * (row[j] - anchor[j] - offset[j]);
      squares[j] += row[j] * row[j];
    }
  }
}

/// By Cauchy and Schwarz no sum passes 2^31 if no column is longer than its root, 46,340.
inline void shorten(const Shortening& given) {
  const Shortening job = given;
  constexpr Size kWidth = kPanelOf<float>;
  float squares[kWidth] = {}, largest[kWidth] = {}, factors[kWidth];
  for (Size i = 0; i < job.rows; ++i) {
    for (Size j = 0; j < kWidth; ++j) {
      const float square = job.in[i * job.in_row + j] * job.in[i * job.in_row + j];
      squares[j] += square;
      largest[j] = square > largest[j] ? square : largest[j];
    }
  }
  for (Size j = 0; j < kWidth; ++j) {
    // The margin is for the rounding, and twice the largest square keeps each entry in 16 bits.
    const double size = squares[j] > 2 * largest[j] ? squares[j] : 2 * largest[j];
    factors[j] = static_cast<float>(46300 / sqrt(size + 1e-36));
    job.scales[j] = 1.0 / factors[j];
  }
  const auto rounded = [&](Size i, Size j) {
    const float whole = job.in[i * job.in_row + j] * factors[j] + 0x1.8p23f - 0x1.8p23f;
    return static_cast<ShortPair>(whole);
  };
  for (Size i = 0; i + 1 < job.rows; i += 2) {
    ShortPair* __restrict out = job.out + i / 2 * kWidth;
    for (Size j = 0; j < kWidth; ++j)
      out[j] = rounded(i + 1, j) * 0x10000 | (rounded(i, j) & 0xffff);
  }
  for (Size j = 0; job.rows % 2 == 1 && j < kWidth; ++j) {
    job.out[job.rows / 2 * kWidth + j] = rounded(job.rows - 1, j) & 0xffff;
  }
}

template <class Doubles, class Floats>
constexpr Simd loops_for(const char* name) {
  return {name,
          accumulate<Doubles>,
          accumulate<Floats>,
          matrix_vector<Doubles>,
          project<Doubles, double>,
          project<Doubles, float>,
          gather<Doubles>,
          scatter<Doubles>,
          substitute<Doubles>,
          decay<Doubles>,
          encode<Doubles>,
          decode,
          narrow,
          center};
}

template <class Doubles, class Floats, class Shorts>
constexpr Simd loops_for(const char* name) {
  Simd loops = loops_for<Doubles, Floats>(name);
  loops.in_short = accumulate<Shorts>;
  loops.shorten = shorten;
  return loops;
}

}  // namespace
}  // namespace orkcca::detail
