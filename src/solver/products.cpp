// Features that are known by their products alone, by Davidson's method. The preconditioner is each
// view's own inverse(B), roughly, by conjugate gradients.
#include <utility>

#include "base/random.hpp"
#include "solver/conjugate_gradients.hpp"
#include "solver/round.hpp"
#include "solver/tolerances.hpp"

namespace orkcca::detail {
namespace {

/// An inner solve stops at this share of the residual's energy. Finer ones saved no rounds on term
/// counts.
constexpr double kInnerEnergy = 0.25;
constexpr Index kMostInnerSteps = 300;
/// Where one step does, the rough inverse serves alone for so many rounds.
constexpr Index kRoughRounds = 15;
/// Rounds cost the same throughout, so this only stops a stall. docs/sparse.md states it.
constexpr Index kMostProductRounds = 2000;

/// Solves (F*F + s) t = r for each column of r.
class InnerSolve {
 public:
  InnerSolve(const ProductOperator& features, double penalty, Workers& workers)
      : f_(features),
        penalty_(penalty),
        rough_(features.rough_inverse(penalty, workers)),
        workers_(workers) {}

  Matrix roughly(const Matrix& r) const { return rough_(r); }
  /// From now on it solves so far that the energy can be trusted.
  void tighten() { strict_ = true; }
  /// With F and F*, in its calls and in the rounds that made them.
  Index products() const { return products_; }
  bool is_strict() const { return strict_; }

  Matrix operator()(Matrix r) {
    products_ += 2;
    if (!strict_ && rough_rounds_-- > 0) return rough_(r);
    RidgeSolution found = conjugate_gradients(f_, penalty_, rough_, std::move(r),
                                              strict_ ? tolerance::kTrustedEnergy : kInnerEnergy,
                                              kMostInnerSteps, workers_);
    products_ += 2 * found.steps;
    if (found.steps == 1) rough_rounds_ = kRoughRounds;
    return std::move(found.directions);
  }

 private:
  const ProductOperator& f_;
  double penalty_;
  std::function<Matrix(const Matrix&)> rough_;
  Workers& workers_;
  Index rough_rounds_ = 0, products_ = 0;
  bool strict_ = false;
};

class ProductsSolver : public Solver {
 public:
  explicit ProductsSolver(const Eigenproblem& problem) : problem_(problem) {}

  std::optional<Components> solve(const ByView<double>& penalties, Workers& workers) override {
    const Index views = problem_.links.views();
    auto inner = collect(views, [&](Index view) {
      return InnerSolve(*problem_.products[view], penalties[view], workers);
    });
    SearchSpace space(problem_, penalties, workers);
    if (!space.extend(last_.empty() ? first_guess(inner, workers) : std::exchange(last_, {})))
      return {};
    // improve() reads energies in inverse(B - A). Along a root r, that is inverse(B) / (1 - r).
    const auto precondition = [&](const ByView<Matrix>& residuals) {
      const double factor = tolerance::kInnerMargin / std::max(1 - space.roots().minCoeff(), 1e-8);
      return collect(views,
                     [&](Index view) -> Matrix { return factor * inner[view](residuals[view]); });
    };
    Convergence convergence(100);
    Vector settled;
    for (Index round = 0; round < kMostProductRounds; ++round) {
      workers.report("iterative route", convergence.progress());
      const double error = improve(problem_, precondition, space, settled, workers);
      double products = 0;
      for (const InnerSolve& own : inner) products += real(own.products()) / real(views);
      if (std::isnan(error) || (error > 1 && products > problem_.most_products)) break;
      convergence.record(error);
      if (error > 1) continue;
      if (!inner[0].is_strict()) {
        for (InnerSolve& own : inner) own.tighten();
        settled.resize(0);
        continue;
      }
      if (problem_.least_penalties) {
        last_ = collect(views, [&](Index view) { return space.ritz_vectors(view); });
      }
      Components found = space.components();
      found.method = "iterative";
      return found;
    }
    return {};
  }

 private:
  /// Each view's regression on the same random variates.
  ByView<Directions> first_guess(const ByView<InnerSolve>& inner, Workers& workers) const {
    const Matrix target = Random(0).matrix(problem_.features(0).rows(), problem_.block);
    return collect(count_of(inner), [&](Index view) {
      const FeatureOperator& f = problem_.features(view);
      const Matrix a = inner[view].roughly(f.adjoint(target, workers));
      return Directions{a, f.apply(a, workers)};
    });
  }

  Eigenproblem problem_;
  ByView<Directions> last_;  ///< What a solve along a grid leaves for the next.
};

}  // namespace

std::unique_ptr<Solver> products_solver(const Eigenproblem& problem) {
  return problem.products.empty() ? nullptr : std::make_unique<ProductsSolver>(problem);
}

}  // namespace orkcca::detail
