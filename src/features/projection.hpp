#pragma once

#include "base/check.hpp"
#include "base/lazy.hpp"
#include "kernels/basis.hpp"

namespace orkcca::detail {

/// An affine map of a view's rows: (row - center) weights - offset, or with a basis,
/// k(row, basis) weights - offset. A kernel's features may still follow the confounds, so it also
/// loses their coordinates times `confounded`.
struct Projection {
  std::shared_ptr<const Basis> basis;
  Vector center;
  Matrix weights;
  Vector offset;
  Matrix confounded = {};

  /// Multiplies output j by factors[j].
  void rescale(const Vector& factors);
};

/// A Projection, which is packed on first use.
class Projector {
 public:
  Projector() = default;
  explicit Projector(Projection projection) : projection_(std::move(projection)) {}

  const Projection& projection() const { return projection_; }
  Index outputs() const { return projection_.weights.cols(); }

  /// A block of rows, on this thread, and without regard to confounds.
  RowMatrix apply(RowMatrix rows, Workers& workers) const;
  /// The same with the rows' coordinates in the confounds.
  RowMatrix apply_block(RowMatrix rows, In confounds, Workers& workers) const {
    return unconfounded(apply(std::move(rows), workers), confounds, workers);
  }
  /// All rows of `data`, followed by `then` if there is one, into row-major `out`. `confounds` are
  /// the rows' coordinates.
  void apply(const Data& data, const Matrix& confounds, double* out, Workers& workers,
             const Projector* then = nullptr) const;
  RowMatrix apply(const Data& data, Workers& workers, const Matrix& confounds = {}) const;

 private:
  struct ForSparse {
    RowMatrix weights;
    Vector at_zero;  ///< The outputs of a row of zeros.
  };

  /// The sum over runs of the weights' rows, which inputs(first, count) are multiplied with.
  template <class Inputs>
  RowMatrix sum(Index rows, const Inputs& inputs, Workers& workers) const;
  RowMatrix unconfounded(RowMatrix outputs, In confounds, Workers& workers) const;
  RowMatrix apply(const Basis::Query& query, Workers& workers) const;
  /// What gives the outputs of rows [first, first + count).
  std::function<RowMatrix(Index, Index)> blocks_of(const Data& data, Workers& workers) const;

  Projection projection_;
  Lazy<Panels> packed_;
  Lazy<ForSparse> for_sparse_;
};

}  // namespace orkcca::detail
