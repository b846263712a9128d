#pragma once

#include "data/adjustment.hpp"
#include "data/input.hpp"

namespace orkcca::detail {

/// With the confounds at their true rank.
Adjustment adjustment_for(const Data& confounds, Index rows, Workers& workers);

/// A view less its least-squares fit on a constant and the confounds.
Matrix residuals(const Data& data, const Adjustment& adjustment, Workers& workers);

/// The same residuals by Huber's regression on whole rows, whose lengths are taken in standard
/// units if `scale`.
///
/// Least squares spreads each rare or outlying value over all rows, as a multiple of the confounds
/// that a kernel finds in both views. These residuals stay exchangeable.
Matrix robust_residuals(const Matrix& plain, const Adjustment& adjustment, bool scale,
                        Workers& workers);

}  // namespace orkcca::detail
