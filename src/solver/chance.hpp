#pragma once

#include "base/types.hpp"

namespace orkcca::detail {

/// The Pearson correlation that the first pair would reach if the views were unrelated.
///
/// `shares` are the nonzero eigenvalues, each in (0, 1], of each view's smoother F inverse(B) F'.
double chance_correlation(const PerView<Vector>& shares, Index rows);

}  // namespace orkcca::detail
