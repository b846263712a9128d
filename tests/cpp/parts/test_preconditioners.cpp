// Each must invert the system that it stands for. One that did not would only slow a fit.
#include "scene.hpp"
#include "solver/preconditioners.hpp"

namespace {

/// The largest error with which `precondition` gets directions back from the system.
double inversion_error(const Scene& scene, const ByView<Matrix>& f, const MatrixXd& weights,
                       const ByView<double>& penalties, const Preconditioner& precondition) {
  const ByView<Matrix> t = scene.random_directions(3, 50);
  const ByView<Matrix> found = precondition(scene.system(f, weights, penalties, t));
  double error = 0;
  for (Index view = 0; view < scene.views(); ++view)
    error = std::max(error, distance(found[view], t[view]));
  return error;
}

MatrixXd shifted(const Scene& scene) {
  return MatrixXd::Identity(scene.views(), scene.views()) - scene.link_matrix();
}

const ByView<double> kSmall{2e-6, 1e-6, 3e-6, 1e-6};

}  // namespace

TEST_CASE("the sketch preconditioner inverts the system of the sketches") {
  for (const auto& [kinds, links] :
       {std::pair(kEveryKind, chain()),
        std::pair(std::vector{Kind::gram, Kind::gram}, Links::complete(2)),
        std::pair(std::vector{Kind::dual_gram, Kind::dual_gram}, Links::complete(2))}) {
    Scene scene(kinds, links, 70, 15);
    ByView<double> penalties{0.2, 0.1, 0.3, 0.05};
    penalties.resize(kinds.size());
    ByView<double> raised = penalties;
    ByView<Matrix> sketches = scene.dense;
    for (Index view = 0; view < scene.views(); ++view) {
      if (scene.features(view).is_explicit()) continue;
      sketches[view] = scene.factors[view] * scene.factors[view].transpose();
      raised[view] += scene.features(view).penalty_of_rest();
      // That penalty is of the size of what it stands for.
      const double level = (scene.dense[view] - sketches[view]).trace() / 70;
      const double share =
          std::pow(raised[view] - penalties[view], kinds[view] == Kind::gram ? 0.5 : 1) / level;
      CHECK((share > 2 && share < 8));
    }
    const Eigenproblem problem = scene.problem(2);
    CHECK(inversion_error(scene, sketches, shifted(scene), raised,
                          sketch_preconditioner(problem, penalties, scene.workers)) < 1e-9);
  }
}

TEST_CASE("the pair preconditioner inverts the whole system, also along a grid") {
  for (const Kind x : kEveryKind) {
    for (const Kind y : kEveryKind) {
      Scene scene({x, y}, Links::complete(2), 60, 10);
      Eigenproblem problem = scene.problem(2);
      ByView<Matrix> squares(2);
      for (const double times : {1, 1000, 50}) {
        const ByView<double> penalties{times * kSmall[0], times * kSmall[1]};
        REQUIRE(suits_pair_system(problem, penalties));
        CHECK(
            inversion_error(scene, scene.dense, shifted(scene), penalties,
                            pair_system(problem, penalties, squares, scene.workers).precondition) <
            0.05 / times / times);
        problem.least_penalties = {kSmall[0], kSmall[1]};
      }
    }
  }
}

TEST_CASE("the consensus preconditioner is exact if all views are linked alike") {
  Scene scene(kEveryKind, Links::complete(4), 60, 10);
  const Eigenproblem problem = scene.problem(2);
  const ByView<double> penalties{0.1, 0, 1e-5, 0.2};
  CHECK(!suits_pair_system(problem, penalties));
  CHECK(inversion_error(scene, scene.dense, shifted(scene), penalties,
                        consensus_system(problem, penalties, scene.workers).precondition) < 1e-4);
}

TEST_CASE("for other links it inverts a system with the same null space, and never a stiffer one") {
  Scene scene(kEveryKind, chain(), 60, 10);
  const VectorXd& w = scene.links.perron_vector();
  const MatrixXd stand_in =
      scene.links.spectral_gap() * (MatrixXd::Identity(4, 4) - w * w.transpose());
  const VectorXd excess =
      Eigen::SelfAdjointEigenSolver<MatrixXd>(shifted(scene) - stand_in).eigenvalues();
  CHECK(excess.head(2).cwiseAbs().maxCoeff() < 1e-14);
  const Eigenproblem problem = scene.problem(2);
  const ByView<double> penalties{0.1, 0.3, 1e-6, 0};
  CHECK(inversion_error(scene, scene.dense, stand_in, penalties,
                        consensus_system(problem, penalties, scene.workers).precondition) < 1e-4);
}

TEST_CASE("every operator adds its square") {
  Scene scene(kEveryKind, chain(), 230, 10);
  for (Index view = 0; view < 4; ++view) {
    const MatrixXd& f = scene.dense[view];
    const MatrixXd square = scene.features(view).is_dual() ? f : f * f.transpose();
    for (const double penalty : {1e-7, 1e-2}) {
      Matrix sum = Matrix::Ones(230, 230);
      scene.features(view).add_square(penalty, sum, scene.workers);
      CHECK(
          MatrixXd(
              (sum.array() - 1 - square.array() / penalty).matrix().triangularView<Eigen::Lower>())
              .norm() < 1e-10 / penalty);
    }
  }
}
