#include "features/column_operator.hpp"

#include "data/column_products.hpp"
#include "features/linear_features.hpp"
#include "features/projection.hpp"
#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// The cross-products of so few columns take less time than a few rounds.
constexpr Index kFewSparseColumns = 1000;

/// |a'a|^2, a column of a'a at a time.
double squared_norm_of_square(const SparseRows& a, Workers& workers) {
  const ColumnIndex index(a, sequence(a.rows()));
  const auto add = [&](Index first, Index count, Matrix& sum) {
    workers.report("choosing the regularization", real(first) / real(a.cols));
    Vector column = Vector::Zero(a.cols);
    double squares = 0;
    for (Index j = first; j < first + count; ++j) {
      each_lower_term(a, index, 0, j, [&](Index i, double term) { column[i] += term; });
      squares -= column[j] * column[j];
      each_lower_term(a, index, 0, j, [&](Index i, double) {
        squares += 2 * column[i] * column[i];
        column[i] = 0;
      });
    }
    sum(0) += squares;
  };
  return sum_over(a.cols, ceil_div(a.cols, 256), 1, 1, workers, add)(0);
}

}  // namespace

ColumnOperator::ColumnOperator(const AdjustedView& view, bool standardize,
                               const Regression& regression, Workers& workers)
    : data_(view.rows), adjustment_(regression.adjustment), mean_(view.columns.residual.mean()) {
  const Vector deviation = view.columns.residual.deviation();
  units_ = units_of(deviation, standardize);
  diagonal_ = (adjustment_.size().unit_length() * deviation.cwiseProduct(units_)).cwiseAbs2();
  require(trace() > 1e-140 && trace() < 1e140, "the variances of ", data_.label(),
          " are beyond the range of double precision; rescale it or pass scale=True");
  rank_ = std::min<Index>((deviation.array() > 0).count(), adjustment_.degrees_of_freedom());
  if (sparse_of(data_) && cols() > kFewSparseColumns) return;
  const Scatter scatter = Scatter::of(regression.weighted({data_}), workers);
  own_ = self_product(Matrix(scatter.root * units_.asDiagonal()).transpose(), workers);
  rank_ = LinearFeatures(scatter, 0, standardize, 0, workers).rank();
}

Matrix ColumnOperator::apply(const Matrix& directions, Workers& workers) const {
  Matrix weights = units_.asDiagonal() * directions;
  if (const Sparse* sparse = sparse_of(data_)) {
    return adjustment_.weighed(sparse->less(Vector::Ones(rows()), mean_).times(weights, workers));
  }
  const Projector to_variates(
      {nullptr, mean_, std::move(weights), Vector::Zero(directions.cols())});
  return adjustment_.weighed(to_variates.apply(data_, workers));
}

Matrix ColumnOperator::adjoint(const Matrix& variates, Workers& workers) const {
  const bool weighted = adjustment_.weights().size() > 0;
  const Matrix weighed = weighted ? adjustment_.weighed(variates) : Matrix();
  return std::move(
      column_products(data_, mean_, {{weighted ? weighed : variates, units_}}, workers)[0]);
}

std::function<Matrix(const Matrix&)> ColumnOperator::rough_inverse(double penalty,
                                                                   Workers& workers) const {
  if (own_.size() == 0) {
    return [factors = Vector((diagonal_.array() + penalty).inverse())](const Matrix& r) -> Matrix {
      return factors.asDiagonal() * r;
    };
  }
  return [lower = semidefinite_cholesky(own_, workers, penalty), &workers](Matrix r) {
    solve_cholesky(lower, r, workers);
    return r;
  };
}

/// With F = E - L R', F'F is E'E - G R' - R G', where G = E'L - R L'L / 2.
double ColumnOperator::concentration(Workers& workers) const {
  if (own_.size() > 0) return (own_ / trace()).squaredNorm();
  const Sparse& given = *sparse_of(data_);
  const Sparse f =
      given.standardized(mean_, given.full_columns(mean_), units_ / std::sqrt(trace()));
  SparseRows weighed;
  if (adjustment_.roots().size() > 0) weighed = f.entries();
  for (Index i = 0; i < weighed.rows(); ++i) {
    for (Index at = weighed.starts[i]; at < weighed.starts[i + 1]; ++at) {
      weighed.values[at] *= adjustment_.roots()[i];
    }
  }
  const SparseRows& e = weighed.rows() > 0 ? weighed : f.entries();
  const Matrix l = adjustment_.weighed(f.left()), &r = f.right();
  const auto inner = [&](const Matrix& a, const Matrix& b) {
    return product(a.transpose(), b, workers);
  };
  Matrix g = transposed_product(e, l, workers);
  add_product(-0.5, r, inner(l, l), g, workers);
  const Matrix mixed = inner(g, r);
  return squared_norm_of_square(e, workers) -
         4 * column_dots(product(e, g, workers), product(e, r, workers)).sum() +
         2 * (column_dots(inner(g, g), inner(r, r)) + column_dots(mixed, mixed.transpose())).sum();
}

}  // namespace orkcca::detail
