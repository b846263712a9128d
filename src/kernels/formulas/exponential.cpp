// exp(-gamma distance), of the squared Euclidean or the L1 distance.
#include "kernels/formula.hpp"

namespace orkcca::detail {
namespace {

Formula decay_with(Pairing distance) {
  Formula formula{distance, [](const KernelRow& row) {
                    row.simd.decay({row.sums, row.norms, row.norm, *row.kernel.gamma, row.minus,
                                    row.count, row.values});
                  }};
  formula.has_width = true;
  return formula;
}

}  // namespace

Formula rbf_formula() { return decay_with(Pairing::squared_difference); }
Formula laplacian_formula() { return decay_with(Pairing::absolute_difference); }

}  // namespace orkcca::detail
