// Weights, confounds and sparse views.
#include <atomic>
#include <sstream>

#include "checks.hpp"
#include "oracle.hpp"

namespace {

/// Keeps about one entry in twenty.
MatrixXd thinned(const MatrixXd& values) {
  return (noise(values.rows(), values.cols(), 77).array().abs() < 0.05).select(values, 0);
}

const std::vector<Options> kModels{CcaOptions{2}, OrccaOptions{2}, OrkccaOptions{},
                                   OrkccaOptions{2, {}, {}, Penalty::rkhs, false, {}, false, 30}};

}  // namespace

TEST_CASE("a whole weight is so many copies") {
  const Views all = linked(90, 4, 3);
  VectorXd weights(90);
  std::vector<Index> copies;
  for (Index row = 0; row < 90; ++row) {
    weights[row] = static_cast<double>(row % 4);
    copies.insert(copies.end(), row % 4, row);
  }
  const Dataset data = Dataset::pair(all.x, all.y);
  for (const Options& options : kModels) {
    const Model weighted = fit(data.with_weights(weights), options),
                repeated = fit(data.take_rows(copies), options);
    CHECK(distance(weighted.transform(all.x), repeated.transform(all.x)) < 1e-6);
    CHECK(weighted.total_weight() == repeated.total_weight());
    CHECK(weighted.score(data.with_weights(weights)) ==
          doctest::Approx(repeated.correlations().mean()));
  }
  weights[5] = -1;
  CHECK_THROWS_SAYING(InvalidInput, "negative (-1) at row 5", data.with_weights(weights));
}

TEST_CASE("levels of confounds go by their names") {
  const Views all = linked(90, 4, 3);
  const VectorXd site =
      VectorXd::NullaryExpr(90, [](Index row) { return static_cast<double>(row % 3); });
  MatrixXd x = all.x, y = all.y;
  for (Index row = 0; row < 90; ++row) {
    x.row(row) -=
        Eigen::MatrixXd(all.x(Eigen::seq(row % 3, 89, 3), Eigen::seq(0, 3))).colwise().mean();
    y.row(row) -=
        Eigen::MatrixXd(all.y(Eigen::seq(row % 3, 89, 3), Eigen::seq(0, 2))).colwise().mean();
  }
  const Dataset data =
      Dataset::pair(all.x, all.y).with_confounds(Data(site).with_levels({{"a", "b", "c"}}));
  const Model model = fit(data, CcaOptions{});
  const Data turned = Data(VectorXd(2 - site.array())).with_levels({{"c", "b", "a"}});
  CHECK(distance(model.view(0).transform(all.x, turned), fit(x, y, CcaOptions{}).transform(x)) <
        1e-10);
  CHECK(classical_tests(model).roy.df2 == 90 - 1 - 2 - 4);
  CHECK_THROWS_SAYING(InvalidInput, "need theirs", model.transform(all.x));
  CHECK_THROWS_SAYING(InvalidInput, "unseen level 'd' at row 2",
                      model.predict(all.x, Data(site).with_levels({{"a", "b", "d"}})));
  CHECK_THROWS_SAYING(InvalidInput, "not the position",
                      model.predict(all.x, Data(site).with_levels({{"a", "b"}})));
}

TEST_CASE("sparse matrices give the models of their dense forms") {
  for (const Index cols : {60, 400}) {
    const Views all = linked(200, cols, 4);
    const MatrixXd x = thinned(all.x), confounds = noise(200, 2, 5);
    const Eigen::SparseMatrix<double> by_columns = x.sparseView();
    const Eigen::SparseMatrix<double, Eigen::RowMajor> by_rows = by_columns;
    for (const Options& options : kModels) {
      if (cols > 200 && std::holds_alternative<CcaOptions>(options)) continue;
      const RowMatrix expected = fit(Dataset::pair(x, all.y).with_confounds(confounds), options)
                                     .view(0)
                                     .transform(x, confounds);
      for (const char* route : {"", "iterative"}) {
        const Forcing forcing(route);
        std::stringstream file;
        fit(Dataset::pair(by_columns, all.y).with_confounds(confounds), options).save(file);
        CHECK(distance(load(file).view(0).transform(by_rows, confounds), expected) <
              1e-5 * expected.cwiseAbs().maxCoeff());
      }
    }
  }
}

TEST_CASE("sparse products are the same in every instruction set") {
  const Views all = linked(300, 1100, 40);
  const MatrixXd x = thinned(all.x);
  const Eigen::SparseMatrix<double> sparse = x.sparseView();
  const VectorXd expected = fit(x, all.y, OrccaOptions{30}).eigenvalues();
  for (const std::string& set : config().instruction_sets) {
    const Forcing forcing("iterative", set);
    CHECK(distance(fit(sparse, all.y, OrccaOptions{30}).eigenvalues(), expected) < 1e-8);
  }
}

TEST_CASE("malformed sparse rows are refused") {
  CHECK_THROWS_SAYING(InvalidInput, "row starts", Data(SparseRows{3, {0, 2}, {1}, {1.0}}));
  CHECK_THROWS_SAYING(InvalidInput, "must ascend", Data(SparseRows{3, {0, 2}, {1, 1}, {1.0, 2.0}}));
  CHECK_THROWS_SAYING(InvalidInput, "at most 2", Data(SparseRows{3, {0, 1}, {3}, {1.0}}));
}

TEST_CASE("a search is repeated in permutations and resamples of prepared rows") {
  const Views all = linked(60, 4, 3);
  Search search{{{0.01, 10.0}, {}}, std::vector<Fold>(3)};
  for (Index row = 0; row < 60; ++row) {
    for (Index fold = 0; fold < 3; ++fold)
      (row % 3 == fold ? search.folds[fold].test : search.folds[fold].train).push_back(row);
  }
  std::atomic<int> calls{0};
  const Dataset data = Dataset::pair(all.x, all.y)
                           .with_confounds(noise(60, 2, 5))
                           .with_preparation([&](const std::vector<Index>&) {
                             ++calls;
                             return std::vector<Data>{all.x, all.y};
                           });
  PermutationOptions test{19};
  test.search = search;
  test.exchange = Exchange::whole;
  for (Index row = 0; row < 60; ++row) test.blocks.push_back(row / 2);
  CHECK(permutation_test(data, OrccaOptions{1}, test).pvalues[0] == 0.05);
  const auto result = bootstrap(data, OrccaOptions{1}, {9, {}, 0, 0.95, search});
  CHECK(result.ratios[0].matrix().cwiseAbs().maxCoeff() > 3);
  CHECK(calls == 3 + 9);
}
