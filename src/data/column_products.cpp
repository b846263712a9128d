#include "data/column_products.hpp"

#include "data/sparse.hpp"
#include "linalg/products.hpp"

namespace orkcca::detail {

std::vector<ColumnProduct> correlations_with(const std::vector<In>& unit_vectors,
                                             const Vector& deviation, const SampleSize& size) {
  const Vector to_unit = inverse_or_zero(deviation * size.unit_length());
  return collect(count_of(unit_vectors),
                 [&](Index i) { return ColumnProduct{unit_vectors[i], to_unit}; });
}

std::vector<Matrix> column_products(const Data& data, const Vector& mean,
                                    const std::vector<ColumnProduct>& wanted, Workers& workers) {
  if (const Sparse* sparse = sparse_of(data)) {
    const Sparse centered = sparse->less(Vector::Ones(data.rows()), mean);
    return collect(count_of(wanted), [&](Index i) {
      Matrix result = centered.transposed_times(wanted[i].matrix, workers);
      result.array().colwise() *= wanted[i].factors.array();
      return result;
    });
  }
  std::vector<Matrix> results;
  for (const ColumnProduct& one : wanted) {
    Matrix& result = results.emplace_back(data.cols(), one.matrix.cols);
    prefer_huge_pages(result.data(), result.size());
  }
  // Beside thin matrices the reading takes longest, and goes fastest along long stretches of few
  // rows.
  const bool thin = wanted[0].matrix.cols <= 4 * kPanel;
  const Index height = std::min(data.rows(), thin ? 4 * kPanel : kRunDepth);
  const Index width = thin ? 1024 : 192;
  workers.ranges(data.cols(), width, [&](Index first, Index count) {
    RowMatrix block(height, whole_panels(count) | kPanel);
    for (Matrix& result : results) result.middleRows(first, count).setZero();
    for (Index row = 0; row < data.rows(); row += height) {
      auto part = block.topLeftCorner(std::min(height, data.rows() - row), count);
      data.read({row, part.rows(), first, count}, block.data(), block.cols());
      part.rowwise() -= mean.segment(first, count).transpose();
      for (std::size_t i = 0; i < wanted.size(); ++i) {
        add_product(1, part.transpose(), wanted[i].matrix.middle_rows(row, part.rows()),
                    results[i].middleRows(first, count), workers);
      }
    }
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      results[i].middleRows(first, count).array().colwise() *=
          wanted[i].factors.segment(first, count).array();
    }
  });
  return results;
}

}  // namespace orkcca::detail
