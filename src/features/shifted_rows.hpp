#pragma once

#include "base/input.hpp"

namespace orkcca::detail {

/// Reads blocks of [X Y] less a point near their mean.
class ShiftedRows {
 public:
  ShiftedRows(const Data& x, const Data& y);

  Index rows() const { return x_.rows(); }
  Index cols() const { return x_.cols() + y_.cols(); }
  const Vector& anchor() const { return anchor_; }

  /// One row per column of the result, padded with zeros to `height`. Adds the rows to `sum`.
  Matrix read(Index first, Index count, Index height, Eigen::Ref<Vector> sum) const;

  /// Throws the error for the first NaN or infinity, if there is one.
  void require_finite(Workers& workers) const;

 private:
  void read_raw(Index first, Index count, double* out, Index stride) const;

  const Data &x_, &y_;
  Vector anchor_;
};

}  // namespace orkcca::detail
