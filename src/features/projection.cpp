#include "features/projection.hpp"

#include "linalg/products.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {

void Projection::rescale(const Vector& factors) {
  weights.array().rowwise() *= factors.transpose().array();
  offset = offset.cwiseProduct(factors);
  if (confounded.size() > 0) confounded.array().rowwise() *= factors.transpose().array();
}

template <class Inputs>
RowMatrix Projector::sum(Index rows, const Inputs& inputs, Workers& workers) const {
  const Panels& weights = packed_.get([&] { return Panels(projection_.weights); });
  RowMatrix sums = RowMatrix::Zero(rows, whole_panels(outputs()));
  for (Index first = 0; first < weights.depth(); first += Basis::kBlockWidth) {
    const In run = inputs(first, std::min(Basis::kBlockWidth, weights.depth() - first));
    simd_for(workers).in_double({rows, run.cols, sums.cols(), scalar_side(run),
                                 weights.vectors(first, 0), sums.data(), sums.cols()});
  }
  return sums.leftCols(outputs()).rowwise() - projection_.offset.transpose();
}

RowMatrix Projector::apply(const Basis::Query& query, Workers& workers) const {
  RowMatrix values(query.rows.rows, Basis::kBlockWidth);
  const auto inputs = [&](Index first, Index count) -> In {
    workers.poll();
    projection_.basis->evaluate(query, first, values.leftCols(count), workers);
    return values.leftCols(count);
  };
  return sum(values.rows(), inputs, workers);
}

RowMatrix Projector::apply(RowMatrix rows, Workers& workers) const {
  if (projection_.basis) return apply(projection_.basis->prepare(std::move(rows)), workers);
  rows.rowwise() -= projection_.center.transpose();
  const auto inputs = [&](Index first, Index count) -> In { return rows.middleCols(first, count); };
  return sum(rows.rows(), inputs, workers);
}

RowMatrix Projector::unconfounded(RowMatrix outputs, In confounds, Workers& workers) const {
  if (projection_.confounded.size() > 0)
    add_product(-1, confounds, projection_.confounded, outputs, workers);
  return outputs;
}

std::function<RowMatrix(Index, Index)> Projector::blocks_of(const Data& data,
                                                            Workers& workers) const {
  const Sparse* sparse = sparse_of(data);
  if (!sparse || projection_.basis) {
    return [&](Index first, Index count) {
      const auto& basis = projection_.basis;
      return basis ? apply(basis->prepare(data, first, count, workers), workers)
                   : apply(read_rows(data, first, count), workers);
    };
  }
  require_finite(data, workers);
  const Matrix& weights = projection_.weights;
  const ForSparse& by_rows = for_sparse_.get([&]() -> ForSparse {
    return {padded_rows(weights),
            -projection_.offset - product(weights.transpose(), projection_.center, workers)};
  });
  return [&, sparse, through = product(sparse->right().transpose(), weights, workers)](
             Index first, Index count) {
    RowMatrix result(count, outputs());
    multiply(simd_for(workers), sparse->entries(), first, by_rows.weights, result);
    add_product(-1, sparse->left().middleRows(first, count), through, result, workers);
    return RowMatrix(result.rowwise() + by_rows.at_zero.transpose());
  };
}

void Projector::apply(const Data& data, const Matrix& confounds, double* out, Workers& workers,
                      const Projector* then) const {
  const Index width = then ? then->outputs() : outputs();
  const bool sparse = sparse_of(data) && (!projection_.basis || projection_.basis->sparse());
  const Index step =
      std::clamp<Index>(rows_per_block(sparse ? 1 : data.cols()) / kPanel * kPanel, kPanel, 192);
  // Small calls stay on this thread: starting another would take longer.
  const bool small =
      real(data.rows()) * real(projection_.weights.rows()) * real(width + data.cols()) < 2e6;
  const auto block = blocks_of(data, workers);
  workers.ranges(data.rows(), small ? data.rows() : step, [&](Index first, Index count) {
    for (Index row = first; row < first + count; row += step) {
      const Index rows = std::min(step, first + count - row);
      RowMatrix result = block(row, rows);
      if (projection_.confounded.size() > 0) {
        result = unconfounded(std::move(result), confounds.middleRows(row, rows), workers);
      }
      if (then) result = then->apply(std::move(result), workers);
      require(result.allFinite(), "the values of ", data.label(),
              " are so large that the result overflows");
      std::copy_n(result.data(), result.size(), out + row * width);
    }
  });
}

RowMatrix Projector::apply(const Data& data, Workers& workers, const Matrix& confounds) const {
  RowMatrix result(data.rows(), outputs());
  apply(data, confounds, result.data(), workers);
  return result;
}

}  // namespace orkcca::detail
