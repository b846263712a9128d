#pragma once

#include "data/input.hpp"

namespace orkcca::detail {

/// Reads blocks of all views side by side, less a point near their mean.
class ShiftedRows {
 public:
  explicit ShiftedRows(const Dataset& data);

  Index rows() const { return data_.rows(); }
  Index cols() const { return anchor_.size(); }
  const Vector& anchor() const { return anchor_; }

  /// One row per column of the result, padded with zeros to `height`. Adds the rows to `sum`.
  Matrix read(Index first, Index count, Index height, Eigen::Ref<Vector> sum) const;

  /// Throws the error for the first NaN or infinity, if there is one.
  void require_finite(Workers& workers) const;

 private:
  const Dataset& data_;
  Vector anchor_;
};

}  // namespace orkcca::detail
