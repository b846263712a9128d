#include "checks.hpp"
#include "oracle.hpp"

TEST_CASE("cross validation scores are those of plain fits") {
  const Views all = linked(300, 10, 8);
  Fold fold;
  for (Index row = 0; row < 300; ++row) (row < 240 ? fold.train : fold.test).push_back(row);
  const Table scores = [&] {
    const Forcing forcing("direct");
    return cross_validate(all.x, all.y, OrkccaOptions{}, {1e-4, 0.1}, {fold, fold});
  }();
  for (const auto& [row, value] : {std::pair(0, 1e-4), std::pair(1, 0.1)}) {
    const Model model = fit(all.x.topRows(240), all.y.topRows(240), OrkccaOptions{2, {}, value});
    CHECK(std::abs(scores.matrix()(row, 1) -
                   model.score(all.x.bottomRows(60), all.y.bottomRows(60))) < 1e-6);
  }
  fold.test = {300};
  CHECK_THROWS_SAYING(InvalidInput, "outside",
                      cross_validate(all.x, all.y, OrccaOptions{}, {0.1}, {fold, fold, fold}));
}

TEST_CASE("a link is found unless confounds explain it") {
  const MatrixXd cause = noise(90, 2, 1);
  const MatrixXd x = cause * noise(2, 4, 2) + 0.2 * noise(90, 4, 3),
                 y = cause * noise(2, 3, 4) + 0.2 * noise(90, 3, 5);
  CHECK(permutation_test(x, y, CcaOptions{2}, {99}).pvalues[0] == 0.01);
  CHECK(permutation_test(x, y, CcaOptions{2}, {99, Data(cause)}).pvalues[0] > 0.05);
}

TEST_CASE("resampling is the same on any number of threads") {
  const Views all = linked(60, 4, 3);
  CHECK(permutation_test(all.x, all.y, OrkccaOptions{}, {19}, {1}).null_distribution.values ==
        permutation_test(all.x, all.y, OrkccaOptions{}, {19}, {3}).null_distribution.values);
  const BootstrapResult result = bootstrap(all.x, all.y, CcaOptions{1}, {19}, {3});
  CHECK(result.loadings.x.values ==
        bootstrap(all.x, all.y, CcaOptions{1}, {19}, {1}).loadings.x.values);
  CHECK(distance(result.loadings.x.matrix().rowwise().mean(), result.model.x_loadings()) < 0.2);
}

TEST_CASE("series are noticed") {
  MatrixXd x = noise(300, 3, 1), y = noise(300, 3, 2);
  CHECK(serial_span(x, y) == 0);
  CHECK(permutation_test(x, y, CcaOptions{1}, {9}).exchange == Exchange::within);
  for (Index i = 1; i < 300; ++i) {
    x.row(i) += 0.8 * x.row(i - 1);
    y.row(i) += 0.8 * y.row(i - 1);
  }
  CHECK(serial_span(x, y) >= 5);
  CHECK(serial_span(x, y) <= 20);
  const PermutationResult result = permutation_test(x, y, CcaOptions{1});
  CHECK(result.exchange == Exchange::shift);
  CHECK(result.null_distribution.rows == 299);
  CHECK(bootstrap(x, y, CcaOptions{1}, {9}).block_length > 5);
}

TEST_CASE("a search with no count scores the pairs that hold up") {
  const Views all = linked(400, 10, 8);
  const auto fold = [](Index number) {
    Fold made;
    for (Index row = 0; row < 400; ++row)
      (row % 4 == number ? made.test : made.train).push_back(row);
    return made;
  };
  const Scores scores = cross_validate(all.x, all.y, OrccaOptions{}, {0.01, 1}, 4, fold);
  CHECK(scores.n_components == 3);
  CHECK(distance(scores.matrix(),
                 cross_validate(all.x, all.y, OrccaOptions{3}, {0.01, 1}, 4, fold).matrix()) <
        1e-9);
}

TEST_CASE("a series in more columns than it has leading components is noticed") {
  const auto series = [](unsigned seed) {
    MatrixXd rows = noise(400, 12, seed);
    for (Index i = 1; i < rows.rows(); ++i) rows.row(i) += 0.8 * rows.row(i - 1);
    return rows;
  };
  const MatrixXd x = series(1), y = series(2);
  CHECK(serial_span(x, y) > 0);
}
