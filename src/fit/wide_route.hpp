#pragma once

#include "fit/features.hpp"

namespace orkcca::detail {

/// Whether all views are linear, some have as many columns as rows or more, and every link has a
/// penalty.
bool suits_wide_route(const Dataset& data, const Settings& settings);

/// Those views go through their Gram
/// matrices, unless that would lose digits that count.
std::unique_ptr<Features> wide_route(const Dataset& data, const Settings& settings,
                                     Workers& workers);

/// The same route for resamples, which index the Gram matrices of the dense views that are not
/// scaled. Under weights or confounds they have none to share.
class WideResamples {
 public:
  WideResamples(const Dataset& data, const Settings& settings, Workers& workers);
  /// `resample` holds these rows of the data.
  std::unique_ptr<Features> features(const Dataset& resample, const Indices& rows,
                                     const Settings& settings, Workers& workers) const;

 private:
  ByView<Matrix> grams_;
};

}  // namespace orkcca::detail
