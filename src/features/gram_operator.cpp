#include "features/gram_operator.hpp"

#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// The leading eigenvalues of what a sketch leaves out are a few times their mean.
constexpr double kRestOverMean = 4;
/// And what stands above that mean is a few times the last pivots' excess over it.
constexpr double kRestOverPivots = 3;

/// Roughly the diagonal of the centred K.
Vector spreads_of(const Matrix& factor, double level_of_rest, const Adjustment& adjustment) {
  Vector spreads = Vector::Constant(factor.rows(), level_of_rest);
  for (Index j = 0; j < factor.cols(); ++j) spreads += factor.col(j).cwiseAbs2();
  const Vector weights = or_ones(adjustment.weights(), factor.rows());
  return spreads.cwiseQuotient(weights.cwiseMax(weights.mean()));
}

}  // namespace

double Remainder::penalty(Penalty kind) const {
  return std::pow(kRestOverMean * level, kind == Penalty::rkhs ? 1 : 2);
}

double Remainder::roughness(Penalty kind, double added) const {
  const double largest = kRestOverPivots * std::max(last - level, 0.0);
  return kind == Penalty::rkhs ? std::sqrt(largest / (added + level))
                               : largest / std::sqrt(added + level * level);
}

GramOperator::GramOperator(const TrainingKernel& kernel, const Adjustment& adjustment,
                           Penalty penalty, const FactorOperator& sketch, Remainder rest,
                           TileStorage storage, Workers& workers)
    : gram_(
          kernel, adjustment, storage,
          penalty == Penalty::rkhs ? spreads_of(sketch.factor(), rest.level, adjustment) : Vector(),
          workers),
      workers_(workers),
      penalty_(penalty),
      sketch_(sketch),
      rest_(rest),
      work_(work_of(penalty, kernel.values().width(), storage)) {}

SketchedOperator::Work GramOperator::work_of(Penalty penalty, Index cols, TileStorage storage) {
  const bool dual = penalty == Penalty::rkhs;
  return {dual ? 1 : 2, dual ? 0 : 1, cols, storage};
}

void GramOperator::drop_null_space(Matrix& directions) const {
  project(directions);
  const Indices& duplicates = gram_.duplicates();
  if (duplicates.empty()) return;
  const Vector roots = or_ones(gram_.adjustment().roots(), rows());
  Vector weights = Vector::Zero(rows());
  for (Index i = 0; i < rows(); ++i) weights[duplicates[i]] += roots[i] * roots[i];
  for (Index j = 0; j < directions.cols(); ++j) {
    Vector sums = Vector::Zero(rows());
    for (Index i = 0; i < rows(); ++i) sums[duplicates[i]] += roots[i] * directions(i, j);
    for (Index i = 0; i < rows(); ++i) {
      directions(i, j) = roots[i] * sums[duplicates[i]] / weights[duplicates[i]];
    }
  }
}

// The sketch of K is Z V', where Z are its features. V is L for the RKHS penalty, and otherwise the
// orthonormal L inverse(M)'.
Matrix GramOperator::to_sketch(const Matrix& directions, Workers& workers) const {
  Matrix seen = product(sketch_.factor().transpose(), directions, workers);
  if (!is_dual()) solve_triangular(sketch_.mixing(), seen, workers);
  return seen;
}

Matrix GramOperator::from_sketch(Matrix directions, Workers& workers) const {
  if (is_dual()) {
    solve_cholesky(semidefinite_cholesky(sketch_.own(), workers), directions, workers);
  } else {
    solve_triangular(sketch_.mixing().transpose(), directions, workers);
  }
  return product(sketch_.factor(), directions, workers);
}

void GramOperator::add_square(double penalty, Matrix& sum, Workers& workers) const {
  workers.report("direct route: factorising");
  if (is_dual()) return gram_.add_to(1 / penalty, sum, workers);
  gram_.add_square(1 / penalty, sum, workers);
}

}  // namespace orkcca::detail
