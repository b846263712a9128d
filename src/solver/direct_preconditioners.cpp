#include "linalg/products.hpp"
#include "linalg/symmetric_tiles.hpp"
#include "linalg/triangular.hpp"
#include "solver/preconditioners.hpp"

namespace orkcca::detail {
namespace {

/// Woodbury's identity loses a digit for each power of ten by which F F* exceeds the penalty.
constexpr double kMostOverPenalty = 1e10;

/// The inverse of one view's H = g F*F + s, and its R = I - g F inverse(H) F*.
///
/// Explicit features factorise H, which may have no penalty. The others factorise inverse(R), which
/// is I + g F F* / s.
class Resolvent {
 public:
  Resolvent(const SketchedOperator& features, double gap, double penalty, Workers& workers)
      : f_(features), gap_(gap), penalty_(penalty), workers_(workers) {}

  /// Adds weight R to the lower triangle of `sum`. False if rounding defeats it.
  bool factorize(double weight, Matrix& sum) {
    if (f_.is_explicit()) {
      Matrix whitened = f_.apply(Matrix::Identity(f_.sketch_rank(), f_.sketch_rank()), workers_);
      Matrix h = gap_ * self_product(whitened.transpose(), workers_);
      h.diagonal().array() += penalty_;
      if (!(inverse_ = Inverse::of(std::move(h), workers_))) return false;
      solve_triangular(inverse_->factor(), whitened.transpose(), workers_);
      add_self_product(-weight * gap_, whitened, sum, workers_);
      sum.diagonal().array() += weight;
      return true;
    }
    Matrix raised = lower_identity(f_.rows(), 1, workers_);
    f_.add_square(penalty_ / gap_, raised, workers_);
    if (!(inverse_ = Inverse::of(std::move(raised), workers_))) return false;
    add_self_product(weight, inverse_of_lower(inverse_->factor(), workers_).transpose(), sum,
                     workers_);
    return true;
  }

  /// F inverse(H) r
  Matrix variates(const Matrix& r) const {
    return f_.is_explicit() ? f_.apply(solved(r), workers_)
                            : Matrix(solved(f_.apply(r, workers_)) / penalty_);
  }

  /// F inverse(H) F* w
  Matrix smoothed(const Matrix& w) const {
    return f_.is_explicit() ? variates(f_.adjoint(w, workers_)) : Matrix((w - solved(w)) / gap_);
  }
  /// inverse(H) (r + g F* z), given u = variates(r).
  Matrix step(const Matrix& r, const Matrix& u, const Matrix& z) const {
    if (f_.is_explicit()) return solved(r + gap_ * f_.adjoint(z, workers_));
    return (r - gap_ * f_.adjoint(u - solved(z), workers_)) / penalty_;
  }

 private:
  Matrix solved(const Matrix& b) const { return (*inverse_)(b); }

  const SketchedOperator& f_;
  double gap_, penalty_;
  Workers& workers_;
  std::optional<Inverse> inverse_;
};

}  // namespace

bool suits_pair_system(const Eigenproblem& problem, const ByView<double>& penalties) {
  const auto suits = [&](Index view) {
    const SketchedOperator& f = *problem.operators[view];
    return !f.is_explicit() || f.size() < kMostOverPenalty * penalties[view];
  };
  return problem.links.is_pair() && suits(0) && suits(1);
}

Index cheaper_view(const Eigenproblem& problem) {
  return problem.operators[0]->work().products < problem.operators[1]->work().products ? 0 : 1;
}

DirectSystem pair_system(const Eigenproblem& problem, const ByView<double>& penalties,
                         ByView<Matrix>& squares, Workers& workers) {
  const auto& f = problem.operators;
  const Index n = f[0]->rows(), y = cheaper_view(problem);
  Matrix sum = lower_identity(n, 0, workers);
  const auto add_square = [&](Index view) {
    if (!problem.least_penalties || f[view]->is_dual())
      return f[view]->add_square(penalties[view], sum, workers);
    const double least = (*problem.least_penalties)[view];
    if (squares[view].size() == 0) {
      squares[view] = lower_identity(n, 0, workers);
      f[view]->add_square(least, squares[view], workers);
    }
    sum.triangularView<Eigen::Lower>() += squares[view] * (least / penalties[view]);
  };
  add_square(y);
  Pencil::Operator times_g = [&fy = *f[y], &workers, penalty = penalties[y]](const Matrix& v) {
    return fy.apply(fy.adjoint(v / penalty, workers), workers);
  };
  if (f[y]->work().products > 1 && !problem.orthogonal) {
    times_g = [g = std::make_shared<const SymmetricTiles>(sum, workers),
               &workers](const Matrix& v) { return g->times(v, workers); };
  }
  add_square(1 - y);
  sum.diagonal().array() += 1;
  const auto inverse = Inverse::of(std::move(sum), workers);
  if (!inverse) return {};
  const Inverse& solved = *inverse;
  const auto precondition = [&f, &workers, penalties, solved](const ByView<Matrix>& r) {
    const Matrix mismatch = solved(f[0]->apply(r[0], workers) / penalties[0] -
                                   f[1]->apply(r[1], workers) / penalties[1]);
    return ByView<Matrix>{(r[0] - f[0]->adjoint(mismatch, workers)) / penalties[0],
                          (r[1] + f[1]->adjoint(mismatch, workers)) / penalties[1]};
  };
  // With g = (I + Gy) z, C z is z - solved(g), and the inner products are those of g with that.
  const auto step = [times_g, solved, &workers](const Matrix& z) {
    const Matrix g = z + times_g(z);
    LanczosStep found{z - solved(g), {}};
    found.products = product(g.transpose(), found.next, workers);
    return found;
  };
  return {precondition, {n, times_g, step, 0, true}};
}

// The system is H - g F* w w' F. By Woodbury's identity its solution is
//   ti = inverse(Hi) (ri + g wi Fi* z), where (sum of wi^2 Ri) z = sum of wi Fi inverse(Hi) ri.
DirectSystem consensus_system(const Eigenproblem& problem, const ByView<double>& penalties,
                              Workers& workers) {
  const Vector& w = problem.links.perron_vector();
  Matrix sum = lower_identity(problem.operators[0]->rows(), 0, workers);
  ByView<Resolvent> views;
  for (Index view = 0; view < w.size(); ++view) {
    views.emplace_back(*problem.operators[view], problem.links.spectral_gap(), penalties[view],
                       workers);
    if (!views.back().factorize(w[view] * w[view], sum)) return {};
  }
  const auto inverse = Inverse::of(std::move(sum), workers);
  if (!inverse) return {};
  const auto all = std::make_shared<const ByView<Resolvent>>(std::move(views));
  const auto consensus = [&w, solved = *inverse](const ByView<Matrix>& u) {
    Matrix z = w[0] * u[0];
    for (Index view = 1; view < w.size(); ++view) z += w[view] * u[view];
    return solved(z);
  };
  const auto precondition = [&w, all, consensus](const ByView<Matrix>& r) {
    const auto u = collect(w.size(), [&](Index view) { return (*all)[view].variates(r[view]); });
    const Matrix z = consensus(u);
    return collect(w.size(),
                   [&](Index view) { return (*all)[view].step(r[view], u[view], w[view] * z); });
  };
  const auto variates = [&w, all, consensus,
                         gap = problem.links.spectral_gap()](const Matrix& given) {
    const Index n = given.rows() / w.size();
    const auto u = collect(
        w.size(), [&](Index view) { return (*all)[view].smoothed(given.middleRows(view * n, n)); });
    const Matrix z = gap * consensus(u);
    Matrix result(given.rows(), given.cols());
    for (Index view = 0; view < w.size(); ++view) {
      result.middleRows(view * n, n) = u[view] + (*all)[view].smoothed(w[view] * z);
    }
    return result;
  };
  const auto links = [&problem](const Matrix& z) { return problem.links.times(z); };
  return {precondition,
          {w.size() * inverse->factor().rows(), variates, symmetric_step(links, workers)}};
}

}  // namespace orkcca::detail
