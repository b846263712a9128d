// What every form of Davidson's method does in a round.
#pragma once

#include "solver/preconditioners.hpp"
#include "solver/search_space.hpp"

namespace orkcca::detail {

/// Extends the space by the preconditioned residuals, unless the components have
/// converged. Returns the worst error that they had, or NaN if there is no way on. `settled` holds
/// the roots of the leading ones that are left alone, having converged.
double improve(const Eigenproblem& problem, const Preconditioner& precondition, SearchSpace& space,
               Vector& settled, Workers& workers);

}  // namespace orkcca::detail
