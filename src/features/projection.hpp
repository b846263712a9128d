#pragma once

#include "base/check.hpp"
#include "base/lazy.hpp"
#include "kernels/kernel.hpp"

namespace orkcca::detail {

/// An affine map of a view's rows: (row - center) weights - offset, or with a basis,
/// k(row, basis) weights - offset.
struct Projection {
  std::shared_ptr<const Basis> basis;
  Vector center;
  Matrix weights;
  Vector offset;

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

  /// A block of rows, on this thread.
  RowMatrix apply(RowMatrix rows, Workers& workers) const;
  /// All rows of `data`, followed by `then` if there is one, into row-major `out`.
  void apply(const Data& data, double* out, Workers& workers,
             const Projector* then = nullptr) const;
  RowMatrix apply(const Data& data, Workers& workers) const;

 private:
  Projection projection_;
  Lazy<Panels> packed_;
};

}  // namespace orkcca::detail
