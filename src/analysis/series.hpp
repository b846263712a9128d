// Whether rows follow one another in time.
#pragma once

#include "data/input.hpp"

namespace orkcca::detail {

struct SerialDependence {
  Index span = 0;  ///< The lag at which it has faded. 0 for rows that are no clear series.
  /// The factor by which it raises the variance of a chance correlation.
  double inflation = 1;
};

/// Of the two views in which it is strongest, within `groups` of rows, each in its own order. With
/// none, all rows are one.
SerialDependence serial_dependence(const Dataset& data, const std::vector<Indices>& groups,
                                   Workers& workers);

/// Refuses series that are worth too few independent rows for any resampling to be valid.
/// `if_sorted` tells how to declare the rows independent.
void require_stationary(const SerialDependence& dependence, Index rows, const char* if_sorted);

}  // namespace orkcca::detail
