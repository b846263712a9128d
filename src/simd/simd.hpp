// The innermost loops, compiled once per instruction set and chosen at run time.
//
// Each output of an Accumulation is summed in one fixed order, wherever it lies in a block. So a
// row gives the same bits alone as in a batch.
#pragma once

#include <cstddef>
#include <cstdint>

#if defined(__GNUC__)
#define ORKCCA_UNROLL _Pragma("GCC unroll 16")
#define ORKCCA_PREFETCH(address) __builtin_prefetch(address, 0, 2)
#else
#define ORKCCA_UNROLL
#define ORKCCA_PREFETCH(address)
#endif

namespace orkcca::detail {

/// The vector side of a product is stored in panels that are one cache line wide.
template <class T>
inline constexpr std::ptrdiff_t kPanelOf = 64 / sizeof(T);
inline constexpr std::ptrdiff_t kPanel = kPanelOf<double>;

/// Two steps of a sum, as 16-bit integers. They are multiplied exactly, at twice the speed of
/// floats.
using ShortPair = std::int32_t;

enum class Pairing { product, squared_difference, absolute_difference };

/// Numbers on the vector side: (t, j) is at j / panel width * panel + t * step + j % panel width.
/// The last panel must be readable to its end.
template <class T>
struct VectorSide {
  const T* data;
  std::ptrdiff_t panel, step;
};

/// Numbers that are read one by one: (i, t) is at i * row + t * step.
template <class T>
struct ScalarSide {
  const T* data;
  std::ptrdiff_t row, step;
};

/// out(i, j) = alpha times the sum over t of pairing(a(i, t), b(t, j)), on top of out(i, j) if
/// `add`. The sum is taken in precision T, and but for double the pairing is the product.
template <class T>
struct Accumulation {
  std::ptrdiff_t rows, depth, cols;
  ScalarSide<T> a;
  VectorSide<T> b;
  double* out;  ///< out(i, j) is out[i * out_row + j]
  std::ptrdiff_t out_row;
  double alpha = 1;
  bool add = true;
  Pairing pairing = Pairing::product;
  /// Memory that will be wanted next, to be fetched a little at each step of the sums.
  const void* upcoming = nullptr;
  std::ptrdiff_t upcoming_bytes = 0;
  /// For products: the `depth` values that t takes, if not 0, 1, 2, ...
  const std::int32_t* steps = nullptr;
  /// For integers: what each i and each j is a multiple of.
  const double *row_scales = nullptr, *col_scales = nullptr;
};

/// One reading of a column-major matrix a, for y += a x and for v += a' u. Either may be null.
struct MatrixVector {
  const double* a;
  std::ptrdiff_t rows, cols, stride;
  const double* x;
  double* y;
  const double* u;
  double* v;
};

/// out = weights' (row - center) - offset, for column-major weights.
template <class T>
struct RowProduct {
  const T* row;
  const double *center, *weights;
  std::ptrdiff_t size, cols;
  const double* offset;
  double* out;
};

/// Compressed sparse rows, beside row-major matrices with a row for each of them and for each
/// column.
struct SparseSweep {
  /// Such stretches of a row come from memory twice as fast as single panels do.
  static constexpr int kMostPanels = 4;

  std::ptrdiff_t rows, panels;
  const std::ptrdiff_t* starts;
  const std::int32_t* columns;
  const double* values;
  const double* in;
  std::ptrdiff_t in_row;
  double* out;
  std::ptrdiff_t out_row;
};

/// x = inverse(t) x, for a small lower triangle and row-major x of whole panels.
struct Substitution {
  ScalarSide<double> t;
  std::ptrdiff_t size, cols;
  double* x;
  std::ptrdiff_t x_row;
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

/// A number in fixed point is middle + step * code.
struct Lattice {
  double middle, step;
};

/// Rounds a row-major block to the finest lattice that spans it. Each number goes up or down at
/// random, with a mean error of 0, by a draw that is the product of its row's and its column's key.
struct Encoding {
  const double* values;
  std::ptrdiff_t rows, cols;  ///< Whole panels of columns.
  const std::uint32_t *row_keys, *col_keys;
  std::int32_t* codes;
};

/// The way back, less row_offsets[i] + col_offsets[j].
struct Decoding {
  const std::int32_t* codes;
  std::ptrdiff_t rows, cols;
  Lattice lattice;
  const double *row_offsets, *col_offsets;
  double* values;
};

/// Row-major out(i, j) = in(i, j) - row_offsets[i] - col_offsets[j], in single precision. The
/// offsets may both be null.
struct Narrowing {
  const double* in;
  std::ptrdiff_t in_row, rows, cols;
  const double *row_offsets, *col_offsets;
  float* out;
  std::ptrdiff_t out_row;
};

/// Takes from each column of a row-major block its anchor and then its weighted mean, which
/// `offset` receives, and multiplies each row by its root. `squares` receives the columns' squared
/// lengths.
struct Centering {
  double* values;
  std::ptrdiff_t row, rows, cols;
  const double *weights, *roots, *anchor;
  double total_weight;
  double *offset, *squares;  ///< Both start at 0.
};

/// Rounds one panel of row-major numbers to multiples of a scale for each column, which is as fine
/// as lets no sum of their products overflow.
struct Shortening {
  const float* in;
  std::ptrdiff_t in_row, rows;
  ShortPair* out;  ///< Each two rows become one.
  double* scales;
};

struct Simd {
  const char* name;
  void (*in_double)(const Accumulation<double>&);
  void (*in_single)(const Accumulation<float>&);
  void (*matrix_vector)(const MatrixVector&);
  void (*project_double)(const RowProduct<double>&);
  void (*project_single)(const RowProduct<float>&);
  void (*gather)(const SparseSweep&);   ///< out = a in
  void (*scatter)(const SparseSweep&);  ///< out += a' in
  void (*substitute)(const Substitution&);
  void (*decay)(const Decay&);
  Lattice (*encode)(const Encoding&);
  void (*decode)(const Decoding&);
  void (*narrow)(const Narrowing&);
  void (*center)(const Centering&);
  // Null where the processor gains nothing by them.
  void (*in_short)(const Accumulation<ShortPair>&) = nullptr;
  void (*shorten)(const Shortening&) = nullptr;

  void accumulate(const Accumulation<double>& job) const { in_double(job); }
  void accumulate(const Accumulation<float>& job) const { in_single(job); }
  void accumulate(const Accumulation<ShortPair>& job) const { in_short(job); }
  void project(const RowProduct<double>& job) const { project_double(job); }
  void project(const RowProduct<float>& job) const { project_single(job); }
};

extern const Simd kBaseline, kAvx2, kAvx512;

}  // namespace orkcca::detail
