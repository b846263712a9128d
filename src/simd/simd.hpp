// The innermost loops, compiled once per instruction set and chosen at run time.
//
// Each output is summed in one fixed order, wherever it lies in a block. So a row gives the same
// bits alone as in a batch, whichever BLAS the program uses.
#pragma once

#include <cstddef>

namespace orkcca::detail {

/// The vector side of a product is stored in panels of this many columns.
inline constexpr std::ptrdiff_t kPanel = 8;

enum class Pairing { product, squared_difference, absolute_difference };

/// out(i, j) = sum over t of pairing(a(i, t), b(t, j)), on top of out(i, j) if `add`.
struct Accumulation {
  Pairing pairing;
  bool add;
  std::ptrdiff_t rows, depth, panels;
  const double* a;  ///< a(i, t) is a[i * a_row + t * a_step]
  std::ptrdiff_t a_row, a_step;
  const double* b;  ///< b(t, j) is b[j / kPanel * b_panel + t * b_step + j % kPanel]
  std::ptrdiff_t b_panel, b_step;
  double* out;  ///< out(i, j) is out[i * out_row + j / kPanel * out_panel + j % kPanel]
  std::ptrdiff_t out_row, out_panel;
  /// Memory that will be wanted next, to be fetched a little at each step of the sums.
  const void* upcoming = nullptr;
  std::ptrdiff_t upcoming_bytes = 0;
};

/// out[j] = exp(-gamma d) - minus, to full relative precision for `minus` of 0 or 1. The distance d
/// is in[j]; with `norms`, it is norm + norms[j] - 2 in[j]. Inputs are padded to whole panels.
struct Decay {
  const double* in;
  const double* norms;
  double norm, gamma, minus;
  std::ptrdiff_t count;
  double* out;
};

struct Simd {
  const char* name;
  void (*accumulate)(const Accumulation&);
  void (*decay)(const Decay&);
};

extern const Simd kBaseline, kAvx2, kAvx512;

}  // namespace orkcca::detail
