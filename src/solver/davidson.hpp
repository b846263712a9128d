#pragma once

#include <optional>

#include "solver/subspace.hpp"

namespace orkcca::detail {

struct DensePairs {
  Vector roots;
  PerView<Directions> directions;  ///< Of length 1 in the penalty's inner product.
  bool direct;                     ///< Whether the exact preconditioner was used.
};

/// The pairs of views with too many features to factorise, by Davidson's method: solve the problem
/// in a small subspace of each view, and extend the subspaces by the preconditioned residuals.
class Davidson {
 public:
  /// `least_penalties` announces a grid of solves, each of which leaves what it can for the next.
  Davidson(const PerView<FeatureSpace>& spaces, const FeatureMoments& sketch, Index count,
           bool orthogonal, std::optional<PerView<double>> least_penalties);

  /// How many directions are improved at once: those wanted and a few more, in whole panels.
  static Index block_size(Index count);
  /// The most memory that the subspaces take.
  static double doubles_for(Index rows, Index count);

  /// Nothing if it has not converged by the time that a full factorisation would have.
  std::optional<DensePairs> solve(const PerView<double>& penalties, Workers& workers);

 private:
  class Search;

  PerView<Directions> first_guess(const PerView<double>& penalties, Workers& workers) const;
  // In floating-point operations at the peak rate.
  double round_cost(bool direct) const;
  double direct_setup_cost(const PerView<double>& penalties) const;

  PerView<FeatureSpace> spaces_;
  const FeatureMoments& sketch_;
  Index count_;
  bool orthogonal_;
  std::optional<PerView<double>> least_penalties_;
  std::optional<PerView<Directions>> last_;
  PerView<Matrix> squares_;
};

}  // namespace orkcca::detail
