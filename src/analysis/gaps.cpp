// An imputer does not see the confounds, so it leaves their effect out of the cells that it fills,
// and the residuals have it with the opposite sign. That is a link between any two views.
#include "data/weights.hpp"
#include "features/regression.hpp"
#include "linalg/products.hpp"
#include "linalg/triangular.hpp"
#include "orkcca/analysis.hpp"

namespace orkcca {

using namespace detail;

namespace {

/// Keeps a regression regular where a column is missing in all rows of some level.
constexpr double kRidge = 1e-9;

/// `design` is orthonormal, and spans the constant.
void complete(Vector& column, const Matrix& design, Workers& workers) {
  Indices gaps;
  std::vector<double> seen;
  for (Index i = 0; i < column.size(); ++i) {
    std::isnan(column[i]) ? gaps.push_back(i) : seen.push_back(column[i]);
  }
  if (gaps.empty() || seen.empty()) return;
  std::sort(seen.begin(), seen.end());
  const double median = seen[seen.size() / 2];
  const Matrix absent = take_rows(design, gaps);
  Matrix metric = Matrix::Identity(design.cols(), design.cols());
  add_self_product(-1, absent.transpose(), metric, workers);
  const Vector known = column.array().isNaN().select(0.0, column.array() - median);
  Matrix slopes = design.transpose() * known;
  solve_cholesky(semidefinite_cholesky(metric, workers, kRidge), slopes, workers);
  const Vector expected = (absent * slopes).array() + median;
  const Index count = count_of(seen);
  seen.erase(std::unique(seen.begin(), seen.end()), seen.end());
  const bool is_discrete = 2 * count_of(seen) <= count;
  for (Index i = 0; i < expected.size(); ++i) {
    const auto above = std::lower_bound(seen.begin(), seen.end() - 1, expected[i]);
    const auto below = above - (above != seen.begin());
    const double nearest = expected[i] - *below < *above - expected[i] ? *below : *above;
    column[gaps[i]] = is_discrete || (seen[0] >= 0 && expected[i] <= 0) ? nearest : expected[i];
  }
}

}  // namespace

Table completed_by_confounds(const Data& table, const Dataset& data, const Run& run) {
  require(table.rows() == data.rows(), "the table has ", table.rows(), " rows and the views have ",
          data.rows());
  Workers workers(run);
  const Indices kept = data.counted_rows();
  const Regression regression(counted(data).with_weights(Vector::Ones(count_of(kept))), workers);
  Matrix design = regression.adjustment.confounds();
  append_columns(design, Vector::Constant(count_of(kept), 1 / std::sqrt(real(count_of(kept)))));
  RowMatrix values(table.rows(), table.cols());
  table.read(0, table.rows(), values.data(), table.cols());
  for (Index j = 0; j < values.cols(); ++j) {
    workers.poll();
    Vector column = values(kept, j);
    complete(column, design, workers);
    values(kept, j) = column;
  }
  return to_table(values);
}

}  // namespace orkcca
