#include "linalg/routines.hpp"

namespace orkcca::detail::backend {

extern "C" {
#define ORKCCA_DECLARE(Type, routine) Type routine##_;
ORKCCA_ROUTINES(ORKCCA_DECLARE)
int openblas_get_num_threads();
void openblas_set_num_threads(int);
}

const Routines& routines() {
#define ORKCCA_ADDRESS(Type, routine) routine##_,
#ifdef ORKCCA_OPENBLAS
  static constexpr Routines linked{"OpenBLAS", openblas_get_num_threads, openblas_set_num_threads,
                                   ORKCCA_ROUTINES(ORKCCA_ADDRESS)};
#else
  static constexpr Routines linked{"system", nullptr, nullptr, ORKCCA_ROUTINES(ORKCCA_ADDRESS)};
#endif
  return linked;
}

}  // namespace orkcca::detail::backend
