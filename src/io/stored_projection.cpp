#include "io/stored_projection.hpp"

#include "io/archive.hpp"

namespace orkcca::detail {

StoredProjection::StoredProjection(const Projection& projection)
    : center(projection.center),
      weights(projection.weights),
      offset(projection.offset),
      confounded(projection.confounded) {
  if (projection.basis) basis.emplace(*projection.basis);
}

StoredBasis::StoredBasis(const Basis& basis)
    : kernel(basis.kernel()),
      rows(basis.sparse() ? to_data(basis.sparse()->rows()) : Data(RowMatrix(basis.rows()))) {}

Projection StoredProjection::restore(Index inputs, Index outputs, Index confounds,
                                     const KernelFunction& function,
                                     const std::string& name) const {
  require_intact(inputs > 0 && outputs > 0 && weights.cols() == outputs &&
                     offset.size() == outputs &&
                     weights.rows() == (basis ? basis->rows.rows() : inputs) &&
                     weights.rows() > 0 && center.size() == (basis ? 0 : inputs) &&
                     (confounded.size() == 0 ||
                      (confounded.rows() == confounds && confounded.cols() == outputs)),
                 "a projection has the wrong shape");
  return {basis ? basis->restore(inputs, confounds, function, name) : nullptr, center, weights,
          offset, confounded};
}

std::shared_ptr<const Basis> StoredBasis::restore(Index inputs, Index confounds,
                                                  const KernelFunction& function,
                                                  const std::string& name) const {
  const bool precomputed = kernel.spec.type == KernelType::precomputed;
  require_intact(kernel.shift.size() == inputs && kernel.factor.size() == inputs &&
                     rows.cols() == (precomputed ? 1 : inputs),
                 "a kernel has the wrong shape");
  require_intact(has_width(kernel.spec) == (kernel.spec.gamma.value_or(0) > 0),
                 "a kernel has no width");
  require_intact(kernel.spec.type != KernelType::callable || function, "a kernel has no function");
  ViewKernel whole = kernel;
  whole.spec.function = function;
  const Run run{1};
  Workers workers(run);
  if (const Sparse* sparse = sparse_of(rows)) {
    require_intact(!is_supplied(kernel.spec) && sparse->low_rank() == 1 + confounds,
                   "a kernel has the wrong shape");
    return std::make_shared<const Basis>(whole, SparseTable(*sparse, workers), name);
  }
  RowMatrix dense = read_all(rows, workers);
  require_intact(!precomputed || (dense.minCoeff() >= 0 && dense.maxCoeff() < real(inputs)),
                 "a training row's number is out of range");
  return std::make_shared<const Basis>(whole, std::move(dense), name);
}

}  // namespace orkcca::detail
