// The choices that follow the data. None looks at how the rows of the views pair up, so permutation
// tests stay valid, and each comes from sums that chunks of rows can merge.
#pragma once

#include "data/adjustment.hpp"
#include "fit/settings.hpp"

namespace orkcca::detail {

/// Whether columns with these standard deviations are better standardised.
bool has_mixed_units(const Vector& deviations);

/// The regularization of a view whose centred Gram matrix has this trace.
double kernel_regularization(Penalty penalty, double trace, double total_weight);

/// The view's own, or else the automatic one. A linear view's follows from `products`, which have
/// the eigenvalues of its centred cross-products, and from its columns' deviations.
double regularization_for(const ViewSettings& view, const Matrix& products, double trace,
                          const Vector& deviations, const Adjustment& adjustment);
/// The same where those products S are not at hand. concentration() is tr S^2 / (tr S)^2.
double regularization_for(const ViewSettings& view, const std::function<double()>& concentration,
                          double trace, const Vector& deviations, const Adjustment& adjustment);

}  // namespace orkcca::detail
