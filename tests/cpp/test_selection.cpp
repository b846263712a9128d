// Sparse fits, and labels.
#include <sstream>

#include "checks.hpp"
#include "oracle.hpp"

namespace {

/// The first four columns of each view share a signal.
Views planted(Index rows, Index p, Index q) {
  Views views{noise(rows, p, 1), noise(rows, q, 2)};
  const VectorXd signal = 2 * noise(rows, 1, 3);
  views.x.leftCols(4).colwise() += signal;
  views.y.leftCols(4).colwise() += signal;
  return views;
}

std::vector<std::string> classes_of(const VectorXd& values) {
  std::vector<std::string> classes;
  for (const double value : values)
    classes.push_back(value < -1 ? "low" : value < 1 ? "mid" : "high");
  return classes;
}

const std::vector<Index> kSignal{0, 1, 2, 3};

}  // namespace

TEST_CASE("a sparse pair is a fixed point of the soft threshold") {
  for (const Views& all : {planted(60, 400, 9), planted(200, 12, 9)}) {
    const Model model = fit(all.x, all.y, SparseCcaOptions{2, 4});
    CHECK(model.view(0).selected()[0] == kSignal);
    CHECK(model.convergence_warning().empty());
    const VectorXd products =
        (all.x.transpose() * model.transform_y(all.y).col(0)).cwiseQuotient(model.x_std());
    const double threshold = products.tail(all.x.cols() - 4).cwiseAbs().maxCoeff();
    const VectorXd expected =
        products.array().sign() * (products.array().abs() - threshold).max(0.0);
    CHECK(distance(model.x_weights().col(0).cwiseProduct(model.x_std()), expected.normalized()) <
          1e-7);
    std::stringstream file;
    model.save(file);
    CHECK(load(file).view(1).selected() == model.view(1).selected());
  }
  const Views all = planted(60, 30, 9);
  CHECK_THROWS_SAYING(InvalidInput, "keep is 10 for Y", fit(all.x, all.y, SparseCcaOptions{1, 10}));
  CHECK(!fit(all.x, all.y, SparseCcaOptions{1, 5, true, true, 1}).convergence_warning().empty());
}

TEST_CASE("keeps are tuned, tested and resampled") {
  const Views all = planted(60, 40, 9);
  const Eigen::SparseMatrix<double> sparse = all.x.sparseView();
  const Dataset data = Dataset::pair(sparse, all.y).with_confounds(noise(60, 2, 9));
  const SparseCcaOptions options{1};
  Search search{default_grid(data, options), std::vector<Fold>(3)};
  for (Index row = 0; row < 3 * 60; ++row) {
    Fold& fold = search.folds[row / 60];
    (row % 3 == row / 60 ? fold.test : fold.train).push_back(row % 60);
  }
  const Scores scores = cross_validate(data, options, search.keeps, search.folds);
  CHECK(search.keeps[fewest_within_error(data, search.keeps, scores)].x == 5);
  PermutationOptions test{19};
  test.search = search;
  CHECK(permutation_test(data, options, test).pvalues[0] == 0.05);
  const auto resampled = bootstrap(data, SparseCcaOptions{2, 5}, BootstrapOptions{9});
  CHECK(resampled.selection_frequency[0].matrix().col(0).head(4).minCoeff() == 1);
}

TEST_CASE("labels are one more view") {
  const Views all = planted(90, 7, 120);
  const Dataset views{{"x", all.x}, {"y", all.y}};
  const Dataset data = views.with_labels(classes_of(all.x.col(0)));
  const ViewOptions kernel{Kernel{}}, selecting{{}, {}, Penalty::rkhs, {}, 4};
  for (const auto& chosen :
       std::vector<std::vector<ViewOptions>>{{}, {kernel}, {kernel, selecting}}) {
    const MultiCcaOptions options{2, chosen};
    const Model model = fit(data, options);
    CHECK(model.view(kLabels).column_names() == std::vector<std::string>{"high", "low", "mid"});
    CHECK(model.correlations_on(data)[0] > 0.8);
    CHECK(model.transform(views).size() == 2);
    CHECK(permutation_test(data.with_confounds(noise(90, 1, 9)), options, {19}).pvalues[0] == 0.05);
  }
  CHECK_THROWS_SAYING(InvalidInput, "only one class",
                      fit(views.with_labels(std::vector<std::string>(90, "a")), MultiCcaOptions{}));
  CHECK_THROWS_SAYING(InvalidInput, "only MultiCCA takes labels", fit(data, OrccaOptions{}));
}
