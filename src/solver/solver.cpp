#include "solver/solver.hpp"

#include <stdexcept>

namespace orkcca::detail {

// Each is a function in a file of its own, and returns null for a problem that it does not take.
// clang-format off
#define ORKCCA_SOLVERS(EACH) \
  EACH(dense_solver)         \
  EACH(davidson_solver)      \
  EACH(ridge_solver)         \
  EACH(products_solver)
// clang-format on

#define ORKCCA_DECLARE(make) std::unique_ptr<Solver> make(const Eigenproblem&);
ORKCCA_SOLVERS(ORKCCA_DECLARE)
#undef ORKCCA_DECLARE

std::unique_ptr<Solver> choose_solver(const Eigenproblem& problem) {
#define ORKCCA_TRY(make) \
  if (auto solver = make(problem)) return solver;
  ORKCCA_SOLVERS(ORKCCA_TRY)
#undef ORKCCA_TRY
  throw std::logic_error("no solver takes this problem");
}

}  // namespace orkcca::detail
