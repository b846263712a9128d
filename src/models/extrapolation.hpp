// A factor L with K = L L' + E serves the training rows to the size of E. A new row that lies far
// from them feels E through its square root: its variate lacks E(row, training rows) alpha, where
// alpha are the coefficients on the training rows.
#pragma once

#include "models/nystrom_model.hpp"

namespace orkcca::detail {

/// A view whose factor stands in for its kernel.
struct FactoredView {
  Indices basis_rows;     ///< The pivots, then the anchor.
  double unresolved = 0;  ///< The trace of E, with what rounding may hide.
  Matrix factor;          ///< Centred L.
};

/// That term, in one view of a solution.
class Extrapolation {
 public:
  Extrapolation(const FactoredView& factored, const NystromModel& nystrom, const Solution& solution,
                int view, bool orthogonal, Workers& workers);

  /// Its estimated size over what the promise for new rows allows.
  double excess() const;
  /// The solution's projection with the term added. It needs all training rows, not only the
  /// pivots.
  Projection completed(const Data& rows, const TrainingKernel& kernel, Workers& workers) const;

 private:
  const FactoredView& factored_;
  const NystromModel& nystrom_;
  const Solution& solution_;
  int view_;
  Matrix alpha_;  ///< Under the coefficient penalty, in an orthonormal basis of L's columns.
};

}  // namespace orkcca::detail
