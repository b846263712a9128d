#include "features/projection.hpp"

#include "simd/dispatch.hpp"

namespace orkcca::detail {

void Projection::rescale(const Vector& factors) {
  weights.array().rowwise() *= factors.transpose().array();
  offset = offset.cwiseProduct(factors);
}

RowMatrix Projector::apply(RowMatrix rows, Workers& workers) const {
  const Simd& simd = simd_for(workers);
  const Basis* basis = projection_.basis.get();
  const Index step = Basis::kBlockWidth;
  const Panels& packed = packed_.get([&] { return Panels(projection_.weights); });
  if (basis) {
    basis->kernel().prepare(rows);
  } else {
    rows.rowwise() -= projection_.center.transpose();
  }
  RowMatrix sums = RowMatrix::Zero(rows.rows(), whole_panels(outputs()));
  RowMatrix values(basis ? rows.rows() : 0, step);
  const auto query = basis ? std::optional(basis->query(rows)) : std::nullopt;
  for (Index first = 0; first < packed.depth(); first += step) {
    const Index count = std::min(step, packed.depth() - first);
    if (basis) {
      workers.poll();
      basis->evaluate(*query, first, values.leftCols(count), workers);
    }
    const In run = basis ? values.leftCols(count) : rows.middleCols(first, count);
    simd.in_double({run.rows, count, sums.cols(), scalar_side(run), packed.vectors(first, 0),
                    sums.data(), sums.cols()});
  }
  return sums.leftCols(outputs()).rowwise() - projection_.offset.transpose();
}

void Projector::apply(const Data& data, double* out, Workers& workers,
                      const Projector* then) const {
  const Index width = then ? then->outputs() : outputs();
  const Index step = std::clamp<Index>(rows_per_block(data.cols()) / kPanel * kPanel, kPanel, 192);
  // Small calls stay on this thread: starting another would take longer.
  const bool small =
      real(data.rows()) * real(projection_.weights.rows()) * real(width + data.cols()) < 2e6;
  workers.ranges(data.rows(), small ? data.rows() : step, [&](Index first, Index count) {
    for (Index row = first; row < first + count; row += step) {
      const Index rows = std::min(step, first + count - row);
      RowMatrix result = apply(read_rows(data, row, rows), workers);
      if (then) result = then->apply(std::move(result), workers);
      require(result.allFinite(), "the values of ", data.label(),
              " are so large that the result overflows");
      std::copy_n(result.data(), result.size(), out + row * width);
    }
  });
}

RowMatrix Projector::apply(const Data& data, Workers& workers) const {
  RowMatrix result(data.rows(), outputs());
  apply(data, result.data(), workers);
  return result;
}

}  // namespace orkcca::detail
