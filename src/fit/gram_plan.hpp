// How to hold the Gram matrices of an exact fit in the memory that there is.
#pragma once

#include "features/gram_operator.hpp"
#include "solver/costs.hpp"

namespace orkcca::detail {

inline constexpr const char* kUseLandmarks =
    "set max_rank (2048, say) to fit an approximation with landmarks";

/// Whether rounding a Gram matrix keeps the accuracy promise. Its entries lie within `range` of one
/// another, and the penalty takes over at the eigenvalue `cutoff`.
bool may_round(Index rows, Index block, double range, double cutoff);

/// Holds as many tiles as fit, and where that leaves some to compute again, widens the block so
/// that they are read less often.
class GramPlan {
 public:
  struct Gram {
    Index cols;
    Penalty penalty;
    bool rounded;
    Index sketch_rank;
    double roughness;
  };

  /// `problem` has no views counted in yet. `spare` is the memory beside the sketches, in doubles.
  GramPlan(const Iteration& problem, const std::vector<Gram>& grams, double spare,
           const Workers& workers);

  /// The share of the tiles.
  double held() const { return held_; }
  const Iteration& iteration() const { return costs_; }
  /// The work that follows the forming of one of the matrices, as a multiple of that.
  double work_after(Index number) const {
    return (forming_.tail(forming_.size() - number - 1).sum() + solving_) / forming_[number];
  }
  /// Whether there is room for the rest of the fit, and the work is within the limit.
  bool is_feasible() const;
  /// These throw TooLarge for the one and for the other.
  void require_room() const;
  void require_within_limit() const;

 private:
  /// Whether any way of solving fits.
  bool has_room() const { return solving_ < HUGE_VAL; }
  double work() const { return forming_.sum() + solving_; }
  std::string needs() const;

  Iteration costs_;
  Vector forming_;
  double held_ = 0, solving_ = HUGE_VAL;
  /// In doubles: the memory there is, that of all tiles, and that of the rest of the fit.
  double spare_, tiles_ = 0, least_room_ = 0;
};

}  // namespace orkcca::detail
