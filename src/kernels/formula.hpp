// What sets one kernel apart from another. Each name in ORKCCA_KERNELS has a function
// Formula name_formula() in formulas/.
#pragma once

#include "linalg/strided.hpp"
#include "simd/simd.hpp"

namespace orkcca::detail {

/// One row's sums against a run of basis rows, on their way to becoming kernel values.
struct KernelRow {
  const Kernel& kernel;
  const Simd& simd;
  Index count;
  const double* sums;  ///< Padded to whole panels.
  /// If set, the sums are products, and the squared distances are norm + norms[j] - 2 sums[j].
  const double* norms;
  double norm;
  double minus;  ///< What a radial kernel's values lose: 1 or 0.
  double* values;
};

struct Formula {
  /// The sum over the columns of which the kernel is a function. A function of a distance is
  /// radial, and must be 1 at 0.
  Pairing pairing;
  void (*finish)(const KernelRow&);
  bool has_width = false;
  /// Whether the centred kernel is the same after a shift of all rows, although it is not radial.
  bool ignores_shifts = false;
  /// Is applied to each row first.
  void (*prepare)(double* row, Index cols) = nullptr;
  /// Of a polynomial in the rows.
  Index (*degree)(const Kernel&) = nullptr;
  /// Where the sums come from the caller: writes those of two sets of rows, row by row.
  void (*supply)(const Kernel&, In rows, In basis, double* sums) = nullptr;

  /// Whether all that `prepare` does is to scale a row to length 1.
  bool normalizes = false;

  bool is_radial() const { return pairing != Pairing::product; }
};

/// In the order of KernelType.
const std::vector<Formula>& formulas();

inline const Formula& formula_of(const Kernel& kernel) {
  return formulas()[static_cast<std::size_t>(kernel.type)];
}

/// For a kernel that is its sums.
inline void copy_sums(const KernelRow& row) { std::copy_n(row.sums, row.count, row.values); }

/// Eigen's order of summation depends on the address; this one does not.
inline double squared_length(const double* values, Index count) {
  double sums[4] = {};
  Index j = 0;
  for (; j + 4 <= count; j += 4) {
    for (int lane = 0; lane < 4; ++lane) sums[lane] += values[j + lane] * values[j + lane];
  }
  for (; j < count; ++j) sums[0] += values[j] * values[j];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// Scales a row of any magnitude to length 1. One of zeros stays so.
inline void normalize(double* values, Index count) {
  Eigen::Map<Vector> row(values, count);
  const double largest = row.cwiseAbs().maxCoeff();
  if (largest == 0) return;
  row /= largest;
  row /= std::sqrt(squared_length(values, count));
}

}  // namespace orkcca::detail
