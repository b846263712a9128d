#pragma once

#include "base/input.hpp"

namespace orkcca::detail {

/// An orthonormal basis of the centred confounds, at their true rank.
Matrix confound_basis(const Data& confounds, Index rows, Workers& workers);

/// A view less its least-squares fit on a constant and that basis.
Matrix residuals(const Data& data, const char* name, const Matrix& basis, Workers& workers);

/// The same residuals by Huber's regression on whole rows, whose lengths are taken in standard
/// units if `scale`.
///
/// Least squares spreads each rare or outlying value over all rows, as a multiple of the confounds
/// that a kernel finds in both views. These residuals stay exchangeable.
Matrix robust_residuals(const Matrix& plain, const Matrix& basis, bool scale, Workers& workers);

}  // namespace orkcca::detail
