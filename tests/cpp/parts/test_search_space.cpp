#include "scene.hpp"
#include "solver/costs.hpp"
#include "solver/search_space.hpp"

namespace {

const ByView<double> kPenalties{0.5, 0.2, 0.1, 0.3};

ByView<Directions> with_variates(const Scene& scene, const ByView<Matrix>& a) {
  return collect(scene.views(),
                 [&](Index view) { return Directions{a[view], scene.dense[view] * a[view]}; });
}

/// a' b in the view's metric.
MatrixXd inner(const Scene& scene, Index view, const Matrix& a, const Matrix& b) {
  return a.transpose() * (scene.features(view).is_dual() ? scene.dense[view] * b : b);
}

}  // namespace

TEST_CASE("through restarts, the bases stay orthonormal and the Ritz pairs only improve") {
  Scene scene(kEveryKind, chain(), 90, 40);
  const Eigenproblem problem = scene.problem(3);
  SearchSpace space(problem, kPenalties, scene.workers);
  const Index block = block_size(3);
  Vector earlier = Vector::Zero(block);
  for (unsigned round = 0; round < 9; ++round) {
    REQUIRE(space.extend(with_variates(scene, scene.random_directions(block, 10 * round))));
    CHECK((space.roots() - earlier).minCoeff() > -1e-12);
    earlier = space.roots();
    const auto ritz = collect(4, [&](Index view) { return space.ritz_vectors(view).coefficients; });
    const auto a_times = scene.system(scene.dense, scene.link_matrix(), {0, 0, 0, 0}, ritz);
    const auto b_times = scene.system(scene.dense, MatrixXd::Identity(4, 4), kPenalties, ritz);
    MatrixXd lengths = MatrixXd::Zero(block, block);
    for (Index view = 0; view < 4; ++view) {
      const auto& [basis, variates] = space.basis(view);
      CHECK(basis.cols() <= subspace_limits(90, 4, block).most);
      CHECK(distance(variates, scene.dense[view] * basis) < 1e-10);
      CHECK(distance(variates.transpose() * variates +
                         kPenalties[view] * inner(scene, view, basis, basis),
                     MatrixXd::Identity(basis.cols(), basis.cols())) < 1e-10);
      const MatrixXd residuals = a_times[view] - b_times[view] * space.roots().asDiagonal();
      CHECK(distance(space.residuals(view, 2), residuals.rightCols(block - 2)) < 1e-10);
      CHECK(inner(scene, view, basis, residuals).norm() < 1e-10);
      lengths += inner(scene, view, ritz[view], b_times[view]) / 4;
    }
    CHECK(distance(lengths, MatrixXd::Identity(block, block)) < 1e-10);
  }
}

TEST_CASE("a restart keeps the Ritz vectors of the round before") {
  Scene scene({Kind::factor, Kind::factor}, Links::complete(2), 120, 100);
  const Eigenproblem problem = scene.problem(3);
  SearchSpace space(problem, kPenalties, scene.workers);
  std::vector<Matrix> history;
  for (unsigned round = 0; round < 7; ++round) {
    REQUIRE(space.extend(with_variates(scene, scene.random_directions(block_size(3), 10 * round))));
    history.push_back(space.ritz_vectors(0).coefficients);
  }
  const Matrix& basis = space.basis(0).coefficients;
  REQUIRE(basis.cols() < 6 * block_size(3));
  CHECK(distance(basis * (basis.transpose() * basis).llt().solve(basis.transpose() * history[4]),
                 history[4]) < 1e-9);
}

TEST_CASE("directions that are not new are not added") {
  Scene scene(kEveryKind, chain(), 50, 20);
  const Eigenproblem problem = scene.problem(3);
  SearchSpace space(problem, kPenalties, scene.workers);
  ByView<Matrix> a = scene.random_directions(6, 0);
  for (Matrix& own : a) own.col(5) = own.col(0) - 2 * own.col(1);
  CHECK(space.extend(with_variates(scene, a)));
  CHECK(space.basis(2).coefficients.cols() == 5);
  CHECK(!space.extend(with_variates(scene, a)));
}
