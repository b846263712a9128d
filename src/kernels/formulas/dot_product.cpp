// Kernels of x'z.
#include "kernels/formula.hpp"

namespace orkcca::detail {
namespace {

double power(double base, Index exponent) {
  double result = 1;
  for (; exponent > 0; exponent /= 2, base *= base) {
    if (exponent % 2 == 1) result *= base;
  }
  return result;
}

Formula plain_product() {
  Formula formula{Pairing::product, copy_sums};
  formula.degree = [](const Kernel&) { return Index{1}; };
  return formula;
}

}  // namespace

Formula linear_formula() {
  Formula formula = plain_product();
  formula.ignores_shifts = true;
  return formula;
}

Formula cosine_formula() {
  Formula formula = plain_product();
  formula.normalizes = true;
  formula.prepare = normalize;
  return formula;
}

Formula poly_formula() {
  Formula formula{Pairing::product, [](const KernelRow& row) {
                    const Kernel& k = row.kernel;
                    for (Index j = 0; j < row.count; ++j) {
                      row.values[j] = power(*k.gamma * row.sums[j] + k.coef0, k.degree);
                    }
                  }};
  formula.has_width = true;
  formula.degree = [](const Kernel& kernel) { return kernel.degree; };
  return formula;
}

}  // namespace orkcca::detail
