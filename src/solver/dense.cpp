// Explicit features: whiten their moments, and take the leading eigenvectors.
#include "linalg/qr.hpp"
#include "linalg/triangular.hpp"
#include "solver/solver.hpp"
#include "solver/tolerances.hpp"
#include "solver/whitened.hpp"

namespace orkcca::detail {
namespace {

class DenseSolver : public Solver {
 public:
  explicit DenseSolver(const Eigenproblem& problem) : problem_(problem) {}

  std::optional<Components> solve(const ByView<double>& penalties, Workers& workers) override {
    const Whitened whitened = problem_.moments->whiten(penalties, workers);
    // a = inverse(L)' z, so a'a is z' inverse(L) inverse(L)' z. Only its direction matters.
    const auto metric = [&](Index view) -> Metric {
      return [&, view](Vector z) {
        solve_triangular(whitened.lower[view].transpose(), z, workers);
        z /= length(z);
        solve_triangular(whitened.lower[view], z, workers);
        return z;
      };
    };
    Eigenvectors found = problem_.orthogonal ? deflated_pairs(whitened.cross[0], problem_.count,
                                                              collect(2, metric), workers)
                                             : leading(whitened.cross, workers);
    Components components{found.roots, {}, {}, nullptr, found.all_roots};
    for (Index view = 0; view < problem_.links.views(); ++view) {
      Matrix& a = found.parts[view];
      solve_triangular(whitened.lower[view].transpose(), a, workers);
      a = a * inverse_or_zero(components.sizes.emplace_back(column_norms(a))).asDiagonal();
      if (problem_.orthogonal) a = Qr(a, workers).thin_q(workers);
      components.directions.push_back({std::move(a), {}});
    }
    return components;
  }

 private:
  Eigenvectors leading(const std::vector<Matrix>& cross, Workers& workers) const {
    if (problem_.links.is_pair() && !problem_.wants_all_roots) {
      if (auto found = few_leading_pairs(cross[0], problem_.count, workers)) return *found;
    }
    return leading_eigenvectors(problem_.links, cross, problem_.count, tolerance::kResidual,
                                workers);
  }

  Eigenproblem problem_;
};

}  // namespace

std::unique_ptr<Solver> dense_solver(const Eigenproblem& problem) {
  return problem.moments && problem.operators.empty() ? std::make_unique<DenseSolver>(problem)
                                                      : nullptr;
}

}  // namespace orkcca::detail
