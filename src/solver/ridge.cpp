// Features that are known by their products, and are linked to labels alone. For an orthonormal
// basis Q of those, the problem is one ridge regression a view, A = inverse(B) F'Q, and then the
// eigenvectors of the sum of C^2 Q'F A.
#include "linalg/spectral.hpp"
#include "solver/conjugate_gradients.hpp"
#include "solver/solver.hpp"
#include "solver/tolerances.hpp"

namespace orkcca::detail {
namespace {

/// Term counts take some hundreds, so this only stops a stall.
constexpr Index kMostRidgeSteps = 10'000;

class RidgeSolver : public Solver {
 public:
  explicit RidgeSolver(const Eigenproblem& problem) : problem_(problem) {}

  std::optional<Components> solve(const ByView<double>& penalties, Workers& workers) override {
    const Index labels = problem_.links.views() - 1, cols = problem_.products[labels]->cols();
    const Matrix indicators =
        problem_.products[labels]->apply(Matrix::Identity(cols, cols), workers);
    const Spectrum axes =
        symmetric_eigen(self_product(indicators.transpose(), workers), cols, workers);
    const Index rank = (axes.values.array() > tolerance::kTie * axes.values[0]).count();
    if (rank < problem_.count) return {};
    const Matrix to_basis = axes.vectors.leftCols(rank) *
                            axes.values.head(rank).cwiseSqrt().cwiseInverse().asDiagonal();
    const Matrix basis = product(indicators, to_basis, workers);

    ByView<Matrix> slopes;
    Matrix shares = Matrix::Zero(rank, rank);
    for (Index view = 0; view < labels; ++view) {
      workers.report("iterative route", real(view) / real(labels));
      const ProductOperator& f = *problem_.products[view];
      const double link = problem_.links.weight(view, labels);
      const Matrix cross = link * f.adjoint(basis, workers);
      RidgeSolution found =
          conjugate_gradients(f, penalties[view], f.rough_inverse(penalties[view], workers), cross,
                              tolerance::kRidgeEnergy, kMostRidgeSteps, workers);
      if (!found.converged) return {};
      add_product(1, cross.transpose(), found.directions, shares, workers);
      slopes.push_back(std::move(found.directions));
    }
    const Spectrum top = symmetric_eigen(shares, problem_.count, workers);
    Components found{top.values.head(problem_.count).cwiseMax(0).cwiseSqrt(), {}, {}, "iterative"};
    // The labels have half of a' B a.
    const Matrix z = std::sqrt(real(labels + 1) / 2) * top.vectors;
    for (Index view = 0; view <= labels; ++view) {
      const Matrix a = view == labels ? product(to_basis, z, workers)
                                      : product(slopes[view], z, workers) *
                                            inverse_or_zero(found.roots).asDiagonal();
      found.directions.push_back(
          {a * inverse_or_zero(found.sizes.emplace_back(column_norms(a))).asDiagonal(), {}});
    }
    return found;
  }

 private:
  Eigenproblem problem_;
};

}  // namespace

std::unique_ptr<Solver> ridge_solver(const Eigenproblem& problem) {
  return problem.has_labels && problem.links.is_star() && !problem.products.empty()
             ? std::make_unique<RidgeSolver>(problem)
             : nullptr;
}

}  // namespace orkcca::detail
