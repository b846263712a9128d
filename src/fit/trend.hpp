#pragma once

#include "features/pivoted_cholesky.hpp"

namespace orkcca::detail {

/// How the remainder has fallen so far, where its fall is log(whole / remainder).
class Trend {
 public:
  Trend(const PivotedCholesky& factor, double target)
      : rank_(real(factor.rank())),
        fall_(std::log(factor.remainder_at(0) / factor.remainder())),
        to_go_(
            std::log(std::max(factor.remainder() / std::max(target, factor.noise() / 16), 1.0))) {
    const Index from = factor.rank() * 2 / 3;
    const double recent = std::log(factor.remainder_at(from) / factor.remainder());
    steepness_ = std::max(recent * rank_ / std::max(rank_ - real(from), 1.0), 1e-9);
  }

  double progress() const { return fall_ / (fall_ + to_go_ + 1e-9); }
  /// The fall for a growth of the rank by a factor of e.
  double steepness() const { return steepness_; }

  /// The rank that reaches the target. For a smooth kernel in d dimensions the fall goes as
  /// rank^(1 / d). That power is estimated, but not below `least_power`: 1 gives an underestimate.
  double final_rank(double least_power) const {
    const double power = std::clamp(steepness_ / (fall_ + 1e-9), least_power, 1.0);
    return rank_ * std::pow(1 + power * to_go_ / steepness_, 1 / power);
  }

 private:
  double rank_, fall_, to_go_, steepness_;
};

}  // namespace orkcca::detail
