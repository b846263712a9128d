#include "features/gram_operator.hpp"

#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// The leading eigenvalues of what a sketch leaves out are a few times their mean.
constexpr double kRestOverMean = 4;
/// And what stands above that mean is a few times the last pivots' excess over it.
constexpr double kRestOverPivots = 3;

}  // namespace

GramOperator::GramOperator(const TrainingKernel& kernel, const Adjustment& adjustment,
                           Penalty penalty, const FactorOperator& sketch, Vector spectrum,
                           double left_out, Workers& workers)
    : gram_(kernel, adjustment, workers),
      adjustment_(adjustment),
      dual_(penalty == Penalty::rkhs),
      duplicates_(dual_ ? gram_.duplicates(workers) : Indices()),
      sketch_(sketch),
      spectrum_(std::move(spectrum)),
      left_out_(left_out) {}

void GramOperator::drop_null_space(Matrix& directions) const {
  adjustment_.center(directions);
  if (duplicates_.empty()) return;
  Vector counts = Vector::Zero(rows());
  for (const Index first : duplicates_) ++counts[first];
  for (Index j = 0; j < directions.cols(); ++j) {
    Vector sums = Vector::Zero(rows());
    for (Index i = 0; i < rows(); ++i) sums[duplicates_[i]] += directions(i, j);
    for (Index i = 0; i < rows(); ++i) {
      directions(i, j) = sums[duplicates_[i]] / counts[duplicates_[i]];
    }
  }
}

// The sketch of K is Z V', where Z are its features. V is L for the RKHS penalty, and otherwise the
// orthonormal L inverse(M)'.
Matrix GramOperator::to_sketch(const Matrix& directions, Workers& workers) const {
  Matrix seen = product(sketch_.factor().transpose(), directions, workers);
  if (!dual_) solve_triangular(sketch_.mixing(), seen, workers);
  return seen;
}

Matrix GramOperator::from_sketch(Matrix directions, Workers& workers) const {
  if (dual_) {
    solve_cholesky(semidefinite_cholesky(sketch_.own(), workers), directions, workers);
  } else {
    solve_triangular(sketch_.mixing().transpose(), directions, workers);
  }
  return product(sketch_.factor(), directions, workers);
}

double GramOperator::penalty_of_rest() const {
  const double level = kRestOverMean * level_of_rest();
  return dual_ ? level : level * level;
}

double GramOperator::roughness(double penalty) const {
  const double level = level_of_rest(), last = spectrum_.tail(ceil_div(spectrum_.size(), 8)).mean();
  const double largest = kRestOverPivots * std::max(last - level, 0.0);
  return dual_ ? std::sqrt(largest / (penalty + level))
               : largest / std::sqrt(penalty + level * level);
}

void GramOperator::add_square(double penalty, Matrix& sum, Workers& workers) const {
  workers.report("direct route: factorising");
  if (dual_) return gram_.tiles.add_to(1 / penalty, sum, workers);
  gram_.tiles.add_square(1 / penalty, sum, workers);
}

}  // namespace orkcca::detail
