#pragma once

#include "features/linear_features.hpp"
#include "features/moments.hpp"

namespace orkcca::detail {

/// The cross-products of linear views, through the cosines between their frames, so that
/// ill-conditioned columns are never squared.
class FrameMoments : public Moments {
 public:
  /// `small` is as for Workers::views().
  FrameMoments(const Links& links, ByView<LinearFeatures> views, bool small, Workers& workers);

  const LinearFeatures& view(Index view) const { return views_[view]; }

  Whitened whiten(const ByView<double>& penalties, Workers& workers) const override;

 private:
  Links links_;
  ByView<LinearFeatures> views_;
  bool small_;
  std::vector<Matrix> cosines_;
};

}  // namespace orkcca::detail
