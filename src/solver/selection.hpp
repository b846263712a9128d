// Sparse components by alternating soft thresholds, after Le Cao, Martin, Robert-Granie and Besse,
// "Sparse canonical methods for biological data integration", BMC Bioinformatics 2009.
#pragma once

#include "solver/solver.hpp"

namespace orkcca::detail {

struct SelectionRule {
  bool nonnegative;
  Index most_iterations;
  double tolerance;  ///< One of those in tolerances.hpp.
};

/// The components for each candidate: a number of columns to keep in each view. Candidates advance
/// together, so that one pass over a view serves them all.
///
/// A root is the linked sum of the variates' covariances, over the most that the views' total
/// variances allow. There are fewer components than were asked for if the views run out of rank.
std::vector<Components> select_columns(const Eigenproblem& problem, const SelectionRule& rule,
                                       const std::vector<Indices>& candidates, Workers& workers);

}  // namespace orkcca::detail
