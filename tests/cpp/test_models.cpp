#include "checks.hpp"
#include "oracle.hpp"

TEST_CASE("linear models match the oracle") {
  for (const auto& [rows, cols] : {std::pair(700, 9), std::pair(30, 75), std::pair(900, 340)}) {
    const Views train = linked(rows, cols, 6), fresh = linked(40, cols, 6, 1);
    const Features x = linear_features(train.x, fresh.x), y = linear_features(train.y, fresh.y);
    CHECK(
        is_exact(fit(train.x, train.y, OrccaOptions{3, 0.2}), fresh.x, naive_pairs(x, y, 0.2, 3)));
    if (cols > rows) continue;
    const Model model = fit(train.x, train.y, CcaOptions{});
    CHECK(distance(model.eigenvalues(), naive_pairs(x, y, 0, 6).eigenvalues) < 1e-10);
    CHECK(distance(x.fresh * model.x_weights(), model.transform(fresh.x)) < 1e-10);
    const MatrixXd residuals = train.y - MatrixXd(model.predict(train.x));
    CHECK((x.training.transpose() * residuals).norm() < 1e-9);
  }
}

TEST_CASE("orthogonal weights are orthonormal") {
  const Views train = linked(60, 7, 5);
  const Model model = fit(train.x, train.y, OrccaOptions{{}, 1e-3, true});
  CHECK(distance(model.x_weights().transpose() * model.x_weights(), MatrixXd::Identity(5, 5)) <
        1e-10);
}

TEST_CASE("every kernel penalty and route matches the oracle") {
  const Views train = linked(230, 80, 6), fresh = linked(25, 80, 6, 1);
  for (const KernelType type : {KernelType::rbf, KernelType::linear, KernelType::poly,
                                KernelType::laplacian, KernelType::cosine}) {
    for (const Penalty penalty : {Penalty::coefficients, Penalty::rkhs}) {
      const OrkccaOptions options{
          3, {Kernel{type, 0.02}, Kernel{KernelType::rbf, 0.3}}, 0.01, penalty};
      const Truth truth =
          naive_pairs(kernel_features(train.x, fresh.x, options.kernel.x, penalty),
                      kernel_features(train.y, fresh.y, options.kernel.y, penalty), 0.01, 3);
      for (const std::string route : {"low-rank", "iterative", "direct"}) {
        const Forcing forcing(route);
        const Model model = fit(train.x, train.y, options);
        CHECK(model.solver() == route);
        CHECK(is_exact(model, fresh.x, truth));
      }
    }
  }
}

TEST_CASE("every instruction set gives the gram matrix") {
  for (const std::string& set : config().instruction_sets) {
    const Forcing forcing("iterative", set);
    for (const Index cols : {1, 5, 21}) {
      const MatrixXd x = noise(251, cols, 1), z = noise(13, cols, 2);
      const Kernel kernel{KernelType::rbf, 0.4};
      CHECK(distance(rbf_gram(x, {}, 0.4), naive_gram(x, x, kernel)) < 1e-14);
      CHECK(distance(rbf_gram(x, z, 0.4), naive_gram(x, z, kernel)) < 1e-14);
    }
    const Views train = linked(300, 11, 9);
    const Model iterated = fit(train.x, train.y, OrkccaOptions{});
    const Forcing otherwise("low-rank");
    CHECK(distance(iterated.transform(train.x),
                   fit(train.x, train.y, OrkccaOptions{}).transform(train.x)) < 1e-5);
  }
}

TEST_CASE("centring and the eigensolver") {
  const MatrixXd x = noise(220, 4, 1), z = noise(9, 4, 2);
  const Kernel kernel{KernelType::rbf, 1.0};
  const MatrixXd gram = naive_gram(x, x, kernel);
  const Features expected = kernel_features(x, z, kernel, Penalty::coefficients);
  CHECK(distance(center_gram(gram), expected.training) < 1e-14);
  CHECK(distance(center_gram(naive_gram(z, x, kernel), gram), expected.fresh) < 1e-14);

  const MatrixXd a = noise(220, 220, 3) + noise(220, 220, 3).transpose();
  const MatrixXd b = gram + MatrixXd::Identity(220, 220);
  const Eigenpairs top = generalized_eigh(a, b, 4);
  const VectorXd all = Eigen::GeneralizedSelfAdjointEigenSolver<MatrixXd>(a, b).eigenvalues();
  CHECK(distance(top.values, all.tail(4).reverse()) < 1e-11);
  CHECK(distance(a * top.vectors, b * top.vectors * top.values.asDiagonal()) < 1e-11);
  CHECK_THROWS_SAYING(InvalidInput, "B is not positive definite", generalized_eigh(b, a));
}

TEST_CASE("summaries merge to the batch result") {
  const Views train = linked(500, 6, 4);
  Summary head, tail;
  for (Index row = 0; row < 40; ++row) head.add(train.x.row(row), train.y.row(row));
  tail.add(train.x.bottomRows(460), train.y.bottomRows(460));
  CHECK_THROWS_SAYING(InvalidInput, "NaN", tail.add(train.x * NAN, train.y));
  head.merge(Summary::from_bytes(tail.to_bytes()));
  CHECK(distance(head.fit(CcaOptions{}).x_weights(),
                 fit(train.x, train.y, CcaOptions{}).x_weights()) < 1e-10);
}

TEST_CASE("landmark passes over chunks give the whole fit") {
  const Views train = linked(600, 6, 4);
  OrkccaOptions options;
  options.max_rank = 50;
  LandmarkFit plan(options);
  while (!plan.done()) {
    const LandmarkFit remote = LandmarkFit::from_bytes(plan.to_bytes());
    const Tally head = remote.scan(train.x.topRows(100), train.y.topRows(100));
    const Tally tail = plan.scan(train.x.bottomRows(500), train.y.bottomRows(500));
    plan = plan.next(tail.merged(Tally::from_bytes(head.to_bytes())));
  }
  CHECK(distance(plan.model().transform(train.x),
                 fit(train.x, train.y, options).transform(train.x)) < 1e-8);
}

TEST_CASE("many landmarks come near the exact fit") {
  const Views train = linked(4200, 40, 40);
  OrkccaOptions options{1, Kernel{KernelType::rbf, 0.1}, 0.01, Penalty::rkhs};
  const double exact = fit(train.x, train.y, options).eigenvalues()[0];
  options.max_rank = 1024;
  const double approximate = fit(train.x, train.y, options).eigenvalues()[0];
  CHECK(approximate < exact);
  CHECK(approximate > exact - 0.01);
}

TEST_CASE("every landmark pass must see the same rows") {
  const Views train = linked(600, 6, 4);
  OrkccaOptions options;
  options.max_rank = 50;
  LandmarkFit plan(options);
  plan = plan.next(plan.scan(train.x, train.y));
  int passes = 1;
  for (; !plan.done(); ++passes) {
    const Tally half = plan.scan(train.x.topRows(300), train.y.topRows(300));
    CHECK_THROWS_SAYING(InvalidInput, "same rows", plan.next(half));
    CHECK_THROWS_SAYING(InvalidInput, "other values", plan.next(half.merged(half)));
    plan = plan.next(plan.scan(train.x, train.y));
  }
  CHECK(passes == 4);
}

TEST_CASE("what comes from a temporary outlives it") {
  const Views train = linked(50, 4, 3);
  const Model kept = fit(train.x, train.y, CcaOptions{});
  const auto correlations = fit(train.x, train.y, CcaOptions{}).correlations();
  const auto weights = fit(train.x, train.y, CcaOptions{}).x_weights();
  const auto table = Table{2, 1, {3, 4}}.matrix();
  const Data rows = MatrixXd(train.x);
  const Model other = fit(linked(50, 4, 3, 1).x, train.y, CcaOptions{});  // Reuses freed memory.
  CHECK(distance(correlations, kept.correlations()) == 0);
  CHECK(distance(weights, kept.x_weights()) == 0);
  CHECK(table.norm() == 5);
  CHECK(distance(kept.transform(rows), kept.transform(train.x)) == 0);
}

TEST_CASE("the defaults follow the data") {
  const Views train = linked(120, 6, 4);
  MatrixXd mixed = train.x;
  mixed.col(0) *= 1e4;
  for (const Options& options : {Options(OrccaOptions{2}), Options(OrkccaOptions{})}) {
    const Model model = fit(mixed, train.y, options);
    CHECK(model.scale().x);
    CHECK(!model.scale().y);
    CHECK(distance(fit(mixed * 1e6, train.y * 1e-6, options).correlations(), model.correlations()) <
          1e-9);
  }
  const Model chosen = fit(mixed, train.y, OrccaOptions{2});
  OrccaOptions given{2};
  given.regularization = chosen.regularization();
  CHECK(!fit(mixed, train.y, given).scale().x);
  given.scale = choose_scale(mixed, train.y, OrccaOptions{});
  CHECK(distance(fit(mixed, train.y, given).x_weights(), chosen.x_weights()) == 0);
}

TEST_CASE("canonical_correlations is CCA on each problem") {
  const MatrixXd a = noise(50, 3, 1), b = noise(50, 3, 2), c = noise(50, 4, 3);
  const RowMatrix found = canonical_correlations({a, b}, {c}, {{1, 0}, {0, 0}});
  CHECK(distance(found.row(0).transpose(), fit(b, c, CcaOptions{}).correlations()) < 1e-12);
  CHECK(distance(found.row(1).transpose(), canonical_correlations(a, c)) == 0);
  CHECK_THROWS_SAYING(InvalidInput, "position 2 in X",
                      canonical_correlations({a, b}, {c}, {{2, 0}}));
  CHECK_THROWS_SAYING(InvalidInput, "one shape", canonical_correlations({a, c}, {c}, {{0, 0}}));
}
