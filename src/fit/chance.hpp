#pragma once

#include "base/types.hpp"

namespace orkcca::detail {

/// The Pearson correlation that the first pair would reach if the views were unrelated.
///
/// The vectors are the nonzero eigenvalues, each in (0, 1], of each view's smoother F inverse(B)
/// F'.
double correlation_of_unrelated(const Vector& smoother_x, const Vector& smoother_y, Index rows);

}  // namespace orkcca::detail
