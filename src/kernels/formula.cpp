#include "kernels/formula.hpp"

namespace orkcca::detail {

#define ORKCCA_DECLARE(name) Formula name##_formula();
ORKCCA_KERNELS(ORKCCA_DECLARE)
#undef ORKCCA_DECLARE

const std::vector<Formula>& formulas() {
#define ORKCCA_MAKE(name) name##_formula(),
  static const std::vector<Formula> all{ORKCCA_KERNELS(ORKCCA_MAKE)};
#undef ORKCCA_MAKE
  return all;
}

}  // namespace orkcca::detail
