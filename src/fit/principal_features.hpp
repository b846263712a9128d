#pragma once

#include "fit/fit.hpp"

namespace orkcca::detail {

/// The route that suits one view alone. That is its first view.
std::unique_ptr<Features> route_of(const Dataset& data, Settings settings, Index view, Need need,
                                   Workers& workers);

/// One view's explicit features on their principal axes.
class PrincipalFeatures {
 public:
  PrincipalFeatures(const Dataset& data, const Settings& settings, Index view, Workers& workers)
      : PrincipalFeatures(
            data, view, route_of(data, settings, view, Need::explicit_features, workers), workers) {
  }
  PrincipalFeatures(const Dataset& data, Index view, std::unique_ptr<Features> route,
                    Workers& workers);

  const ViewOutline& outline() const { return route_->views[0]; }
  /// The squares of their lengths: descending and positive.
  const Vector& squares() const { return squares_; }

  /// Rows [first, first + count) among those that count, adjusted.
  Matrix rows(Index first, Index count, Workers& workers) const;
  Matrix rows(Workers& workers) const { return rows(0, residuals_.rows(), workers); }
  /// For a view with a kernel: from its residuals to the variates of directions in these features.
  Projection projection(const Matrix& directions, Workers& workers) const;

 private:
  std::unique_ptr<Features> route_;
  Data residuals_;
  Matrix confounds_, axes_;
  Vector roots_, squares_;
  Projector to_features_;
};

}  // namespace orkcca::detail
