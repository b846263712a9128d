#include "features/gram_operator.hpp"

#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// Single precision rounds K^2 by about 6e-8 of its trace. Up to this trace over the penalty, that
/// is under a quarter of the penalty.
constexpr double kMostForSingle = 4e6;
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

bool GramOperator::squares_roughly(double penalty) const {
  return spectrum_.squaredNorm() < kMostForSingle * penalty;
}

void GramOperator::add_square(double penalty, Matrix& sum, Workers& workers) const {
  const double weight = 1 / penalty;
  const Index n = rows();
  constexpr Index kWidth = 2 * SymmetricTiles::kSide;
  for (Index first = 0; first < n; first += kWidth) {
    workers.report("direct route: factorising", real(first) / real(n));
    const Matrix strip = gram_.tiles.columns(first, std::min(kWidth, n - first), workers);
    if (dual_) {
      sum.block(first, first, n - first, strip.cols()).triangularView<Eigen::Lower>() +=
          weight * strip.bottomRows(n - first);
    } else if (squares_roughly(penalty)) {
      add_self_product(Eigen::MatrixXf((std::sqrt(weight) * strip).cast<float>()), sum, workers);
    } else {
      add_self_product(weight, strip, sum, workers);
    }
  }
}

FeatureOperator::Work GramOperator::work(double penalty) const {
  if (dual_) return {1, 0, 0};
  return squares_roughly(penalty) ? Work{2, 0, 1} : Work{2, 1, 0};
}

}  // namespace orkcca::detail
