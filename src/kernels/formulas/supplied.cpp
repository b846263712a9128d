// Kernels whose values come from the caller.
#include "kernels/formula.hpp"

namespace orkcca::detail {

Formula precomputed_formula() {
  Formula formula{Pairing::product, copy_sums};
  // A basis row is the number of a training row.
  formula.supply = [](const Kernel&, In rows, In basis, double* sums) {
    for (Index i = 0; i < rows.rows; ++i) {
      for (Index j = 0; j < basis.rows; ++j)
        *sums++ = *rows.at(i, static_cast<Index>(*basis.at(j, 0)));
    }
  };
  return formula;
}

Formula callable_formula() {
  Formula formula{Pairing::product, copy_sums};
  formula.supply = [](const Kernel& kernel, In rows, In basis, double* sums) {
    const auto as_data = [](In block) {
      constexpr Index size = sizeof(double);
      return Data(block.data, block.rows, block.cols, block.stride * size, size);
    };
    kernel.function(as_data(rows), as_data(basis), sums);
  };
  return formula;
}

}  // namespace orkcca::detail
