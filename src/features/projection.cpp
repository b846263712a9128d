#include "features/projection.hpp"

#include "base/archive.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {

void Projection::rescale(const Vector& factors) {
  weights = weights * factors.asDiagonal();
  offset = offset.cwiseProduct(factors);
}

Projector::Projector(Projection projection)
    : projection_(std::move(projection)), packed_(projection_.weights) {}

RowMatrix Projector::apply(RowMatrix rows, Workers& workers) const {
  const Simd& simd = simd_for(workers);
  const Basis* basis = projection_.basis.get();
  const Index step = basis ? basis->block_width() : 192;
  if (basis) {
    basis->kernel().prepare(rows);
  } else {
    rows.rowwise() -= projection_.center.transpose();
  }
  RowMatrix sums = RowMatrix::Zero(rows.rows(), whole_panels(outputs()));
  RowMatrix values(basis ? rows.rows() : 0, step);
  for (Index first = 0; first < packed_.depth(); first += step) {
    const Index count = std::min(step, packed_.depth() - first);
    if (basis) {
      workers.poll();
      basis->evaluate(rows, first, values.leftCols(count), workers);
    }
    packed_.add_product(simd, basis ? values.leftCols(count) : rows.middleCols(first, count), first,
                        sums);
  }
  return sums.leftCols(outputs()).rowwise() - projection_.offset.transpose();
}

void Projector::apply(const Data& data, const char* name, double* out, Workers& workers,
                      const Projector* then) const {
  const Index width = then ? then->outputs() : outputs();
  const Index step = std::clamp<Index>(rows_per_block(data.cols()) / 12 * 12, 12, 192);
  // Small calls stay on this thread: starting another would take longer.
  const bool small = real(data.rows()) * real(packed_.depth()) * real(width + data.cols()) < 2e6;
  workers.ranges(data.rows(), small ? data.rows() : step, [&](Index first, Index count) {
    for (Index row = first; row < first + count; row += step) {
      const Index rows = std::min(step, first + count - row);
      RowMatrix result = apply(read_rows(data, name, row, rows), workers);
      if (then) result = then->apply(std::move(result), workers);
      require(result.allFinite(), "the values of ", name,
              " are so large that the result overflows");
      std::copy_n(result.data(), result.size(), out + row * width);
    }
  });
}

RowMatrix Projector::apply(const Data& data, const char* name, Workers& workers) const {
  RowMatrix result(data.rows(), outputs());
  apply(data, name, result.data(), workers);
  return result;
}

StoredProjection::StoredProjection(const Projection& projection)
    : center(projection.center), weights(projection.weights), offset(projection.offset) {
  if (projection.basis) basis = {projection.basis->kernel(), projection.basis->rows()};
}

Projection StoredProjection::restore(Index inputs, Index outputs, const KernelFunction& function,
                                     const char* name) const {
  require_intact(inputs > 0 && outputs > 0 && weights.cols() == outputs &&
                     offset.size() == outputs &&
                     weights.rows() == (basis ? basis->rows.rows() : inputs) &&
                     weights.rows() > 0 && center.size() == (basis ? 0 : inputs),
                 "a projection has the wrong shape");
  return {basis ? basis->restore(inputs, function, name) : nullptr, center, weights, offset};
}

std::shared_ptr<const Basis> StoredBasis::restore(Index inputs, const KernelFunction& function,
                                                  const char* name) const {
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
