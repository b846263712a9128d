#include "io/stored_projection.hpp"

#include "io/archive.hpp"

namespace orkcca::detail {

StoredProjection::StoredProjection(const Projection& projection)
    : center(projection.center), weights(projection.weights), offset(projection.offset) {
  if (projection.basis) basis = {projection.basis->kernel(), projection.basis->rows()};
}

Projection StoredProjection::restore(Index inputs, Index outputs, const KernelFunction& function,
                                     const std::string& name) const {
  require_intact(inputs > 0 && outputs > 0 && weights.cols() == outputs &&
                     offset.size() == outputs &&
                     weights.rows() == (basis ? basis->rows.rows() : inputs) &&
                     weights.rows() > 0 && center.size() == (basis ? 0 : inputs),
                 "a projection has the wrong shape");
  return {basis ? basis->restore(inputs, function, name) : nullptr, center, weights, offset};
}

std::shared_ptr<const Basis> StoredBasis::restore(Index inputs, const KernelFunction& function,
                                                  const std::string& name) const {
  const bool precomputed = kernel.spec.type == KernelType::precomputed;
  require_intact(kernel.shift.size() == inputs && kernel.factor.size() == inputs &&
                     rows.cols() == (precomputed ? 1 : inputs),
                 "a kernel has the wrong shape");
  require_intact(!precomputed || (rows.minCoeff() >= 0 && rows.maxCoeff() < real(inputs)),
                 "a training row's number is out of range");
  require_intact(has_width(kernel.spec) == (kernel.spec.gamma.value_or(0) > 0),
                 "a kernel has no width");
  require_intact(kernel.spec.type != KernelType::callable || function, "a kernel has no function");
  ViewKernel whole = kernel;
  whole.spec.function = function;
  return std::make_shared<const Basis>(whole, rows, name);
}

}  // namespace orkcca::detail
