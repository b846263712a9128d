#pragma once

#include "data/weights.hpp"
#include "linalg/sparse.hpp"

namespace orkcca::detail {

/// Reads blocks of all views side by side, less a point near their mean, and each row times the
/// root of its weight as it was given.
class ShiftedRows {
 public:
  explicit ShiftedRows(const Dataset& data);

  Index rows() const { return data_.rows(); }
  Index cols() const { return anchor_.size(); }
  const Vector& anchor() const { return anchor_; }
  const Dataset& data() const { return data_; }
  Vector roots(Index first, Index count) const {
    return or_ones(weights_in(roots_, first, count), count);
  }

  /// All rows at once, if they have so few entries that sparse products are faster.
  std::optional<SparseRows> sparse() const;
  /// One row per column of the result.
  Matrix read(Index first, Index count) const;
  /// Into steps of a run, from `step` on. Adds the weighted rows to `sums`, and in single precision
  /// their squares to `squares`; both are padded to whole panels.
  template <class T>
  void pack(Index first, Index count, Packed<T>& run, Index step, double* sums,
            double* squares) const;

  /// Throws the error for the first NaN or infinity, if there is one.
  void require_finite(Workers& workers) const;

 private:
  Dataset data_;
  Vector anchor_, roots_;
};

}  // namespace orkcca::detail
