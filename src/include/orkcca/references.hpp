#pragma once

#include "orkcca/run.hpp"
#include "orkcca/workspace.hpp"

namespace orkcca {

namespace detail {
struct ReferenceFrames;
}

/// Tables of one shape, decomposed once, against which signals are matched. It never changes:
/// copies are cheap and threads may share one.
class ORKCCA_API References {
 public:
  explicit References(const std::vector<Data>& tables, const Run& run = {});

  Index size() const;

  /// As canonical_correlations(): `out` has a row for each reference, and as many columns as the
  /// narrower of the signal and a reference.
  void canonical_correlations_into(const InputBuffer& signal, const OutputBuffer& out,
                                   Workspace& workspace) const;

 private:
  friend class Workspace;
  std::shared_ptr<const detail::ReferenceFrames> frames_;
};

}  // namespace orkcca
