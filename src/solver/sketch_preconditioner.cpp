#include "linalg/triangular.hpp"
#include "solver/preconditioners.hpp"
#include "solver/whitened.hpp"

namespace orkcca::detail {
namespace {

/// Within the sketches the system is a small, explicit one. Outside them only the penalty is left,
/// raised for what they leave out.
class SketchSystem {
 public:
  SketchSystem(const Eigenproblem& problem, ByView<double> penalties, Workers& workers)
      : problem_(problem), workers_(workers), raised_(std::move(penalties)) {
    for (Index view = 0; view < views(); ++view) raised_[view] += features(view).penalty_of_rest();
    Whitened sketch = problem.moments->whiten(raised_, workers);
    starts_ = starts_of(sizes_of(problem.links, sketch.cross));
    Matrix shifted = -joined(problem.links, sketch.cross);
    shifted.diagonal().array() += 1;
    shifted_ = semidefinite_cholesky(shifted, workers);
    lower_ = std::move(sketch.lower);
  }

  ByView<Matrix> operator()(const ByView<Matrix>& r) const {
    const bool any_dual = std::any_of(problem_.operators.begin(), problem_.operators.end(),
                                      [](const SketchedOperator* f) { return f->is_dual(); });
    ByView<Matrix> seen(views()), t(views()), variates(views());
    Matrix solved(starts_.back(), r[0].cols());
    const auto part = [&](Index view) {
      return solved.middleRows(starts_[view], lower_[view].rows());
    };
    workers_.views(views(), true, [&](Index view) {
      part(view) = seen[view] = features(view).to_sketch(r[view], workers_);
      solve_triangular(lower_[view], part(view), workers_);
    });
    solve_cholesky(shifted_, solved, workers_);
    workers_.views(views(), true, [&](Index view) {
      const SketchedOperator& f = features(view);
      solve_triangular(lower_[view].transpose(), part(view), workers_);
      t[view] = part(view);
      if (any_dual) variates[view] = f.sketch_variates(t[view], workers_);
      if (f.is_explicit() || f.is_dual()) return;
      t[view] =
          f.from_sketch(t[view] - seen[view] / raised_[view], workers_) + r[view] / raised_[view];
    });
    // A dual view's F* is the identity, so its own equation gives its coefficients.
    for (Index view = 0; view < views(); ++view) {
      if (!features(view).is_dual()) continue;
      const Matrix linked =
          problem_.links.sum(view, [&](Index other) -> const Matrix& { return variates[other]; });
      t[view] = (r[view] - (variates[view] - linked)) / raised_[view];
    }
    return t;
  }

 private:
  Index views() const { return problem_.links.views(); }
  const SketchedOperator& features(Index view) const { return *problem_.operators[view]; }

  const Eigenproblem& problem_;
  Workers& workers_;
  ByView<double> raised_;
  ByView<Matrix> lower_;
  Indices starts_;
  Matrix shifted_;  ///< The Cholesky factor of the whitened system.
};

}  // namespace

Preconditioner sketch_preconditioner(const Eigenproblem& problem, const ByView<double>& penalties,
                                     Workers& workers) {
  return SketchSystem(problem, penalties, workers);
}

}  // namespace orkcca::detail
