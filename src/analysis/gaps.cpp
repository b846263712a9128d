// An imputer does not see the confounds, so it leaves their effect out of the cells that it fills,
// and the residuals have it with the opposite sign. That is a link between any two views.
#include "analysis/robust.hpp"
#include "base/random.hpp"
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

/// `design` is orthonormal, and spans the constant. Each gap also gets the residual of a random
/// row, since rows with no error in two views would be a link of their own.
void complete(Vector& column, const Matrix& design, Random& random, Workers& workers) {
  Indices gaps, rows;
  for (Index i = 0; i < column.size(); ++i) (std::isnan(column[i]) ? gaps : rows).push_back(i);
  if (gaps.empty() || rows.empty()) return;
  std::vector<double> seen = collect(count_of(rows), [&](Index i) { return column[rows[i]]; });
  std::sort(seen.begin(), seen.end());
  const double median = seen[seen.size() / 2];
  seen.erase(std::unique(seen.begin(), seen.end()), seen.end());
  const bool is_discrete = 2 * seen.size() <= rows.size();
  const Matrix absent = take_rows(design, gaps);
  Matrix metric = Matrix::Identity(design.cols(), design.cols());
  add_self_product(-1, absent.transpose(), metric, workers);
  const Vector known = column.array().isNaN().select(0.0, column.array() - median);
  Matrix slopes = design.transpose() * known;
  solve_cholesky(semidefinite_cholesky(metric, workers, kRidge), slopes, workers);
  const Vector effect = design * slopes;
  for (const Index gap : gaps) {
    const Index donor = rows[random.below(count_of(rows))];
    const double value = column[donor] - effect[donor] + effect[gap];
    const auto above = std::lower_bound(seen.begin(), seen.end() - 1, value);
    const auto below = above - (above != seen.begin());
    const double nearest = value - *below < *above - value ? *below : *above;
    column[gap] = is_discrete || (seen[0] >= 0 && value <= 0) ? nearest : value;
  }
}

}  // namespace

Table completed_by_confounds(const Data& table, const Dataset& data, std::uint64_t random_state,
                             const Run& run) {
  require(table.rows() == data.rows(), "the table has ", table.rows(), " rows and the views have ",
          data.rows());
  Workers workers(run);
  const Indices kept = data.counted_rows();
  const Regression regression(counted(data).with_weights(Vector::Ones(count_of(kept))), workers);
  const Matrix design = with_constant(regression.adjustment.confounds());
  RowMatrix values(table.rows(), table.cols());
  table.read(0, table.rows(), values.data(), table.cols());
  Random random(random_state);
  for (Index j = 0; j < values.cols(); ++j) {
    workers.poll();
    Vector column = values(kept, j);
    complete(column, design, random, workers);
    values(kept, j) = column;
  }
  return to_table(values);
}

}  // namespace orkcca
