#pragma once

#include <optional>

#include "features/moments.hpp"
#include "solver/costs.hpp"

namespace orkcca::detail {

/// All that a solver sees. The problem is that of moments.hpp.
struct Eigenproblem {
  const Links& links;
  /// Of the features or, if there are operators, of their sketches. Null beside `products`.
  const Moments* moments;
  ByView<const SketchedOperator*> operators;  ///< Empty if all features are explicit.
  Index count;
  bool orthogonal = false;  ///< Two views only: each view's directions must be orthogonal.
  /// Announces a grid of solves, each of which may leave what it can for the next.
  std::optional<ByView<double>> least_penalties = {};
  Index block = block_size(count);  ///< How many directions an iteration improves at once.
  bool wants_all_roots = false;
  ByView<const ProductOperator*> products = {};  ///< In place of moments and operators.
  /// How often those may be applied to a block before a factorisation had better take over.
  double most_products = HUGE_VAL;
  bool has_labels = false;  ///< Whether the last view has few columns, and no penalty.
  ByView<const SelectableColumns*> selectable = {};  ///< In place of all those, for a sparse fit.

  const FeatureOperator& features(Index view) const {
    return products.empty() ? static_cast<const FeatureOperator&>(*operators[view])
                            : *products[view];
  }
};

/// What a sparse fit finds beside its directions.
struct Selection {
  ByView<std::vector<Indices>> columns;  ///< For each component, ascending.
  Indices iterations;                    ///< For each component.
  bool converged = true;
};

struct Components {
  Vector roots;  ///< r, descending.
  /// Of length 1 in their metric, or 0 where a view has no part. A solver may leave out the
  /// variates.
  ByView<Directions> directions;
  /// The multiples of these that solve the problem, with a' B a averaging 1 over the views.
  ByView<Vector> sizes;
  const char* method = nullptr;  ///< Unless it is the dense solver.
  Vector all_roots = {};         ///< As in Eigenvectors.
  Selection selection = {};
  Index spent = 0;  ///< If a sparse fit has fewer components than were wanted, a view that ran out.
};

class Solver {
 public:
  virtual ~Solver() = default;
  /// Nothing if it stalls, or if a full factorisation would be done sooner.
  virtual std::optional<Components> solve(const ByView<double>& penalties, Workers& workers) = 0;
};

/// The first in solver.cpp's list that takes the problem.
std::unique_ptr<Solver> choose_solver(const Eigenproblem& problem);

}  // namespace orkcca::detail
