#include "linalg/products.hpp"
#include "linalg/triangular.hpp"
#include "solver/preconditioners.hpp"

namespace orkcca::detail {
namespace {

/// Woodbury's identity loses a digit for each power of ten by which F F* exceeds the penalty.
constexpr double kMostOverPenalty = 1e10;

/// Pages of the upper triangle that are never touched take no memory.
Matrix lower_identity(Index n, double diagonal, Workers& workers) {
  Matrix matrix(n, n);
  workers.ranges(n, 16, [&](Index first, Index count) {
    matrix.block(first, first, n - first, count).setZero();
  });
  matrix.diagonal().setConstant(diagonal);
  return matrix;
}

/// The inverse of one view's H = g F*F + s, and its R = I - g F inverse(H) F*.
///
/// Explicit features factorise H, which may have no penalty. The others factorise inverse(R), which
/// is I + g F F* / s.
class Resolvent {
 public:
  Resolvent(const FeatureOperator& features, double gap, double penalty, Workers& workers)
      : f_(features), gap_(gap), penalty_(penalty), workers_(workers) {}

  /// Adds weight R to the lower triangle of `sum`. False if rounding defeats it.
  bool factorize(double weight, Matrix& sum) {
    if (f_.is_explicit()) {
      Matrix whitened = f_.apply(Matrix::Identity(f_.sketch_rank(), f_.sketch_rank()), workers_);
      lower_ = gap_ * self_product(whitened.transpose(), workers_);
      lower_.diagonal().array() += penalty_;
      if (!cholesky(lower_, workers_)) return false;
      solve_triangular(lower_, whitened.transpose(), workers_);
      add_self_product(-weight * gap_, whitened, sum, workers_);
      sum.diagonal().array() += weight;
      return true;
    }
    lower_ = lower_identity(f_.rows(), 1, workers_);
    f_.add_square(penalty_ / gap_, lower_, workers_);
    if (!cholesky(lower_, workers_)) return false;
    add_self_product(weight, inverse_of_lower(lower_, workers_).transpose(), sum, workers_);
    return true;
  }

  /// F inverse(H) r
  Matrix variates(const Matrix& r) const {
    return f_.is_explicit() ? f_.apply(solved(r), workers_)
                            : Matrix(solved(f_.apply(r, workers_)) / penalty_);
  }

  /// inverse(H) (r + g F* z), given u = variates(r).
  Matrix step(const Matrix& r, const Matrix& u, const Matrix& z) const {
    if (f_.is_explicit()) return solved(r + gap_ * f_.adjoint(z, workers_));
    return (r - gap_ * f_.adjoint(u - solved(z), workers_)) / penalty_;
  }

 private:
  Matrix solved(Matrix b) const {
    solve_cholesky(lower_, b, workers_);
    return b;
  }

  const FeatureOperator& f_;
  double gap_, penalty_;
  Workers& workers_;
  Matrix lower_;
};

}  // namespace

bool suits_pair_preconditioner(const Eigenproblem& problem, const ByView<double>& penalties) {
  const auto suits = [&](Index view) {
    const FeatureOperator& f = *problem.operators[view];
    return !f.is_explicit() || f.size() < kMostOverPenalty * penalties[view];
  };
  return problem.links.is_pair() && suits(0) && suits(1);
}

Preconditioner pair_preconditioner(const Eigenproblem& problem, const ByView<double>& penalties,
                                   ByView<Matrix>& squares, Workers& workers) {
  const auto& f = problem.operators;
  const Index n = f[0]->rows();
  Matrix sum = lower_identity(n, 1, workers);
  for (const Index view : {0, 1}) {
    if (!problem.least_penalties || f[view]->is_dual()) {
      f[view]->add_square(penalties[view], sum, workers);
      continue;
    }
    const double least = (*problem.least_penalties)[view];
    if (squares[view].size() == 0) {
      squares[view] = lower_identity(n, 0, workers);
      f[view]->add_square(least, squares[view], workers);
    }
    sum.triangularView<Eigen::Lower>() += squares[view] * (least / penalties[view]);
  }
  if (!cholesky(sum, workers)) return {};
  return [&f, &workers, penalties, lower = std::move(sum)](const ByView<Matrix>& r) {
    Matrix mismatch =
        f[0]->apply(r[0], workers) / penalties[0] - f[1]->apply(r[1], workers) / penalties[1];
    solve_cholesky(lower, mismatch, workers);
    return ByView<Matrix>{(r[0] - f[0]->adjoint(mismatch, workers)) / penalties[0],
                          (r[1] + f[1]->adjoint(mismatch, workers)) / penalties[1]};
  };
}

// The system is H - g F* w w' F. By Woodbury's identity its solution is
//   ti = inverse(Hi) (ri + g wi Fi* z), where (sum of wi^2 Ri) z = sum of wi Fi inverse(Hi) ri.
Preconditioner consensus_preconditioner(const Eigenproblem& problem,
                                        const ByView<double>& penalties, Workers& workers) {
  const Vector& w = problem.links.perron_vector();
  Matrix sum = lower_identity(problem.operators[0]->rows(), 0, workers);
  ByView<Resolvent> views;
  for (Index view = 0; view < w.size(); ++view) {
    views.emplace_back(*problem.operators[view], problem.links.spectral_gap(), penalties[view],
                       workers);
    if (!views.back().factorize(w[view] * w[view], sum)) return {};
  }
  if (!cholesky(sum, workers)) return {};
  return [&w, &workers, views = std::move(views), lower = std::move(sum)](const ByView<Matrix>& r) {
    const auto u = collect(w.size(), [&](Index view) { return views[view].variates(r[view]); });
    Matrix z = Matrix::Zero(lower.rows(), r[0].cols());
    for (Index view = 0; view < w.size(); ++view) z += w[view] * u[view];
    solve_cholesky(lower, z, workers);
    return collect(w.size(),
                   [&](Index view) { return views[view].step(r[view], u[view], w[view] * z); });
  };
}

}  // namespace orkcca::detail
