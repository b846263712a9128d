#pragma once

#include "data/input.hpp"
#include "linalg/panels.hpp"

namespace orkcca::detail {

/// Reads blocks of all views side by side, less a point near their mean.
class ShiftedRows {
 public:
  explicit ShiftedRows(const Dataset& data);

  Index rows() const { return data_.rows(); }
  Index cols() const { return anchor_.size(); }
  const Vector& anchor() const { return anchor_; }

  /// One row per column of the result.
  Matrix read(Index first, Index count) const;
  /// Into steps of a run, from `step` on. Adds the rows to `sums`, and in single precision their
  /// squares to `squares`; both are padded to whole panels.
  template <class T>
  void pack(Index first, Index count, Packed<T>& run, Index step, double* sums,
            double* squares) const;

  /// Throws the error for the first NaN or infinity, if there is one.
  void require_finite(Workers& workers) const;

 private:
  const Dataset& data_;
  Vector anchor_;
};

}  // namespace orkcca::detail
