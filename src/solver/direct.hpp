// Solvers that factorise n x n matrices, and then need no preconditioned rounds. Each gives nothing
// if a root is lost in rounding, or a view has next to no part in a component.
#pragma once

#include "solver/preconditioners.hpp"

namespace orkcca::detail {

/// Whether they serve: all views are linked alike, and the factors keep enough digits.
bool suits_direct_solvers(const Eigenproblem& problem, const ByView<double>& penalties);

/// Lanczos's method on a DirectSystem's pencil. Its narrow block takes far less than Davidson's
/// wide one. Nothing at ties that are as wide, or if the features run out.
std::optional<Components> inverse_iteration(const Eigenproblem& problem,
                                            const ByView<double>& penalties, Pencil pencil,
                                            Workers& workers);

/// For many pairs of two views: the dense eigenproblem of the product of their smoothers.
std::optional<Components> by_smoothers(const Eigenproblem& problem, const ByView<double>& penalties,
                                       Workers& workers);

}  // namespace orkcca::detail
