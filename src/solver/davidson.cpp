// Features that are too many to factorise, by Davidson's method: solve the problem in a small
// subspace of each view, and extend the subspaces by the preconditioned residuals. Where an
// exact inverse pays, direct.cpp takes over.
#include <utility>

#include "base/memory.hpp"
#include "base/random.hpp"
#include "linalg/panels.hpp"
#include "linalg/triangular.hpp"
#include "solver/costs.hpp"
#include "solver/direct.hpp"
#include "solver/round.hpp"
#include "solver/tolerances.hpp"

namespace orkcca::detail {
namespace {

/// The share of noise in the first guess, so that no component that the sketches miss is orthogonal
/// to it. The sketches' own problem is solved no further.
constexpr double kGuessNoise = 0.01;

ByView<Directions> first_guess(const Eigenproblem& problem, const ByView<double>& penalties,
                               Workers& workers) {
  const Whitened sketch = problem.moments->whiten(penalties, workers);
  const Index count = std::min(problem.block, most_roots(sizes_of(problem.links, sketch.cross)));
  Eigenvectors guess =
      leading_eigenvectors(problem.links, sketch.cross, count, kGuessNoise, workers);
  return collect(problem.links.views(), [&](Index view) {
    const SketchedOperator& features = *problem.operators[view];
    Matrix& a = guess.parts[view];
    // A view that has no part in a component still needs somewhere to start.
    const Vector absent = (column_norms(a).array() == 0).cast<double>();
    if (absent.any()) a += Random(view).matrix(a.rows(), count) * absent.asDiagonal();
    solve_triangular(sketch.lower[view].transpose(), a, workers);
    a = features.from_sketch(a * inverse_or_zero(column_norms(a)).asDiagonal(), workers);
    // A sketch may have fewer directions than a block.
    if (!features.is_explicit()) {
      a += Random(view).matrix(a.rows(), count) *
           (column_norms(a) * kGuessNoise / std::sqrt(real(a.rows()))).asDiagonal();
      append_columns(a, Random(view, 1).matrix(a.rows(), problem.block - count));
      features.drop_null_space(a);
    }
    return Directions{a, features.apply(a, workers)};
  });
}

class Davidson : public Solver {
 public:
  explicit Davidson(const Eigenproblem& problem)
      : problem_(problem), squares_(problem.links.views()) {}

  std::optional<Components> solve(const ByView<double>& penalties, Workers& workers) override {
    const std::string& forced = workers.overrides().route;
    const Iteration costs = iteration_of(penalties);
    Convergence convergence(costs.likely_rounds());
    std::optional<SearchSpace> searched;
    Preconditioner precondition;
    Vector settled;
    bool direct = false, may_go_direct = forced != "iterative";
    const double patience = forced.empty() ? 1 : 10;
    for (double spent = 0;
         spent == 0 || !costs.should_give_up(spent / patience, convergence.rounds_to_go(), direct);
         spent += costs.round(direct)) {
      if (may_go_direct && (forced == "direct" || costs.direct_pays(convergence.rounds_to_go()))) {
        may_go_direct = false;
        if (costs.smoothers_pay()) {
          if (auto found = by_smoothers(problem_, penalties, workers)) return found;
        }
        const DirectSystem system = direct_system(costs, penalties, workers);
        precondition = system.precondition;
        direct = precondition != nullptr;
        if (direct && costs.inverts && !costs.smoothers_pay()) {
          if (auto found = inverse_iteration(problem_, penalties, system.pencil, workers))
            return found;
        }
      }
      workers.report(direct ? "direct route" : "iterative route", convergence.progress());
      if (!searched && !searched.emplace(problem_, penalties, workers)
                            .extend(last_.empty() ? first_guess(problem_, penalties, workers)
                                                  : std::exchange(last_, {}))) {
        break;
      }
      SearchSpace& space = *searched;
      if (!precondition) precondition = sketch_preconditioner(problem_, penalties, workers);
      const double error = improve(problem_, precondition, space, settled, workers);
      if (std::isnan(error)) break;
      convergence.record(error);
      if ((costs.rounded || costs.recomputation > 0) && convergence.has_stalled()) break;
      if (error > 1) continue;
      if (may_exceed_rank(space.roots())) break;
      if (problem_.least_penalties) {
        last_ = collect(views(), [&](Index view) { return space.basis(view); });
      }
      Components found = space.components();
      found.method = direct ? "direct" : "iterative";
      return found;
    }
    return {};
  }

 private:
  Index views() const { return problem_.links.views(); }

  /// Beyond the rank of a sketch, only a clear root shows that the features have so many
  /// directions.
  bool may_exceed_rank(const Vector& roots) const {
    const auto is_small = [&](const SketchedOperator* f) {
      return f->sketch_rank() < problem_.count;
    };
    return std::any_of(problem_.operators.begin(), problem_.operators.end(), is_small) &&
           roots[problem_.count - 1] < tolerance::kLeastGap * roots[0];
  }

  Iteration iteration_of(const ByView<double>& penalties) const {
    Iteration costs{problem_.operators[0]->rows(), views(), problem_.count, problem_.block};
    costs.spectral_gap = problem_.links.spectral_gap();
    costs.pair = suits_pair_system(problem_, penalties);
    costs.inverts = suits_direct_solvers(problem_, penalties);
    for (Index view = 0; view < views(); ++view) {
      const SketchedOperator& features = *problem_.operators[view];
      SketchedOperator::Work work = features.work();
      if (squares_[view].size() > 0) work.squares = 0;
      costs.add(work, features.sketch_rank(), features.roughness(penalties[view]));
    }
    return costs;
  }

  /// Empty if it does not fit in memory, or rounding defeats it.
  DirectSystem direct_system(const Iteration& costs, const ByView<double>& penalties,
                             Workers& workers) {
    if (!fits_in_memory(costs.direct_doubles(problem_.least_penalties.has_value()), workers))
      return {};
    return costs.pair ? pair_system(problem_, penalties, squares_, workers)
                      : consensus_system(problem_, penalties, workers);
  }

  Eigenproblem problem_;
  // What a solve along a grid leaves for the next.
  ByView<Directions> last_;
  ByView<Matrix> squares_;
};

}  // namespace

std::unique_ptr<Solver> davidson_solver(const Eigenproblem& problem) {
  return problem.operators.empty() ? nullptr : std::make_unique<Davidson>(problem);
}

}  // namespace orkcca::detail
