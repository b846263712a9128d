#include <sstream>

#include "checks.hpp"
#include "oracle.hpp"

namespace {

/// Different seeds give different rows of the same four views.
std::vector<MatrixXd> four_views(Index rows, unsigned seed = 0) {
  const Views two = linked(rows, 12, 9, seed);
  const MatrixXd shared = noise(rows, 3, 10 + seed);
  return {two.x, two.y, shared.cwiseAbs2() * noise(3, 7, 3) + 0.3 * noise(rows, 7, 300 + seed),
          shared * noise(3, 2, 4) + 0.5 * noise(rows, 2, 400 + seed)};
}

Dataset named(const std::vector<MatrixXd>& v) {
  return {{"a", v[0]}, {"b", v[1]}, {"c", v[2]}, {"d", v[3]}};
}

MultiCcaOptions mixed_options() {
  return {3,
          {{Kernel{KernelType::rbf, 0.1}, 0.01},
           {{}, 0.05},
           {Kernel{KernelType::laplacian, 0.3}, 0.001, Penalty::coefficients},
           {{}, 0.0}},
          {{0, 1, 2, 0}, {1, 0, 1, 0.5}, {2, 1, 0, 0}, {0, 0.5, 0, 0}}};
}

/// Rows that are worked out on demand.
struct Squares : RowSource {
  explicit Squares(const MatrixXd& of) : plain(of) {}
  Index rows() const override { return plain.rows(); }
  Index cols() const override { return plain.cols(); }
  double epsilon(Index) const override { return 0; }
  void read(const Window& window, double* out, Index stride) const override {
    Eigen::Map<RowMatrix, 0, Eigen::OuterStride<>>(out, window.rows, window.cols,
                                                   Eigen::OuterStride<>(stride)) =
        plain.block(window.first_row, window.first_col, window.rows, window.cols).cwiseAbs2();
  }
  const MatrixXd& plain;
};

}  // namespace

TEST_CASE("mixed views match the oracle on every route") {
  const auto train = four_views(150), fresh = four_views(20, 1);
  const MultiCcaOptions options = mixed_options();
  std::vector<Features> features;
  std::vector<Index> starts{0};
  for (std::size_t i = 0; i < 4; ++i) {
    const ViewOptions& view = options.views[i];
    features.push_back(view.kernel ? kernel_features(train[i], fresh[i], *view.kernel, view.penalty)
                                   : linear_features(train[i], fresh[i]));
    starts.push_back(starts[i] + features[i].training.cols());
  }
  MatrixXd a = MatrixXd::Zero(starts[4], starts[4]), b = a, links(4, 4);
  for (int i = 0; i < 4; ++i) {
    const MatrixXd& f = features[i].training;
    b.block(starts[i], starts[i], f.cols(), f.cols()) = f.transpose() * f;
    b.diagonal().segment(starts[i], f.cols()).array() += 150 * *options.views[i].regularization;
    for (int j = 0; j < 4; ++j) {
      a.block(starts[i], starts[j], f.cols(), starts[j + 1] - starts[j]) =
          (links(i, j) = options.links[i][j]) * f.transpose() * features[j].training;
    }
  }
  const Eigen::GeneralizedSelfAdjointEigenSolver<MatrixXd> truth(a, b);
  const double largest = Eigen::SelfAdjointEigenSolver<MatrixXd>(links).eigenvalues()[3];
  const MatrixXd vectors = truth.eigenvectors().rightCols(3).rowwise().reverse();
  VectorXd variances = VectorXd::Zero(3);
  const auto part = [&](int i) { return vectors.middleRows(starts[i], starts[i + 1] - starts[i]); };
  for (int i = 0; i < 4; ++i) {
    variances += (features[i].training * part(i)).colwise().squaredNorm() / (149 * 4);
  }

  for (const std::string route : {"low-rank", "iterative", "direct"}) {
    CAPTURE(route);
    const Forcing forcing(route);
    const Model model = fit(named(train), options);
    CHECK(model.solver() == route);
    CHECK(distance(model.eigenvalues(),
                   (truth.eigenvalues().tail(3).reverse() / largest).cwiseAbs2()) < 1e-8);
    const std::vector<RowMatrix> found = model.transform(named(fresh));
    const VectorXd signs =
        (found[0].transpose() * features[0].fresh * part(0)).diagonal().cwiseSign();
    for (int i = 0; i < 4; ++i) {
      const MatrixXd expected =
          features[i].fresh * part(i) * signs.cwiseQuotient(variances.cwiseSqrt()).asDiagonal();
      CHECK(((found[i] - expected).colwise().norm().array() <
             1e-5 * expected.colwise().norm().array())
                .all());
    }
  }
}

TEST_CASE("any of the views can be transformed, scored and described") {
  const auto train = four_views(80);
  std::stringstream file;
  fit(named(train), mixed_options()).save(file);
  const Model model = load(file);
  const std::vector<RowMatrix> all =
      model.transform(Dataset{train[0], train[1], train[2], train[3]});
  const Dataset some{{"d", train[3]}, {"b", train[1]}};
  CHECK(distance(model.transform(some)[0], all[3]) == 0);
  CHECK(distance(model.view("b").transform(train[1]), all[1]) == 0);
  const VectorXd between = correlate(all[3], all[1]).diagonal();
  CHECK(model.score(some) == doctest::Approx(between.mean()));
  CHECK(distance(model.view("d").correlations().col(1), between) < 1e-9);
  CHECK(model.was_fitted_on(some));
  const ViewStructure d = structure(model, some)[0];
  CHECK(distance(d.loadings[1].matrix(), model.view(3).loadings(1)) < 1e-9);
  CHECK(distance(d.variance.matrix().col(1),
                 correlate(all[1], train[3]).cwiseAbs2().rowwise().mean()) < 1e-9);
  CHECK(distance(structure(model)[3].variance.matrix().col(1), d.variance.matrix().col(1)) < 1e-9);
  CHECK_THROWS_SAYING(InvalidInput, "no weights on the columns of view 'a'",
                      model.view(0).weights());
  CHECK_THROWS_SAYING(InvalidInput, "linked to view 'a'",
                      model.score(Dataset{{"a", train[0]}, {"d", train[3]}}));
  CHECK_THROWS_SAYING(InvalidInput, "MultiCCA", model.predict(train[0]));
}

TEST_CASE("summaries of many views merge to the batch result") {
  const auto v = four_views(90);
  Summary summary;
  for (Index row = 0; row < 90; row += 30) {
    summary.add(
        Dataset{v[0].middleRows(row, 30), v[1].middleRows(row, 30), v[2].middleRows(row, 30)});
  }
  CHECK(distance(Summary::from_bytes(summary.to_bytes()).fit(MultiCcaOptions{}).view(2).weights(),
                 fit(Dataset{v[0], v[1], v[2]}, MultiCcaOptions{}).view(2).weights()) < 1e-10);
  CHECK_THROWS_SAYING(InvalidInput, "had view 2", summary.add(Dataset{v[0], v[1]}));
  CHECK_THROWS_SAYING(InvalidInput, "only MultiCCA", summary.fit(CcaOptions{}));
}

TEST_CASE("errors name the view") {
  const auto v = four_views(40);
  const auto with_links = [&](std::vector<std::vector<double>> links) {
    return fit(Dataset{{"a", v[0]}, {"b", v[1]}, {"c", v[2]}}, MultiCcaOptions{1, {}, links});
  };
  CHECK_THROWS_SAYING(InvalidInput, "view 'b' has 9", Dataset{{"a", v[0]}, {"b", v[1].topRows(9)}});
  CHECK_THROWS_SAYING(InvalidInput, "view 2 is empty", Dataset{v[0], v[1], MatrixXd()});
  CHECK_THROWS_SAYING(InvalidInput, "'a' is given to more", Dataset{{"a", v[0]}, {"a", v[1]}});
  CHECK_THROWS_SAYING(InvalidInput, "symmetric; that from view 'c' to view 'a'",
                      with_links({{0, 1, 1}, {1, 0, 1}, {0, 1, 0}}));
  CHECK_THROWS_SAYING(InvalidInput, "view 'a' unconnected",
                      with_links({{0, 0, 0}, {0, 0, 1}, {0, 1, 0}}));
  CHECK_THROWS_SAYING(InvalidInput, "row of view 'b'", with_links({{0, 1, 1}, {1, 0}, {1, 1, 0}}));
  CHECK_THROWS_SAYING(InvalidInput, "no view 'e'", with_links({}).view("e"));
  CHECK_THROWS_SAYING(InvalidInput, "options for 4 views",
                      fit(Dataset{v[0], v[1]}, mixed_options()));
}

TEST_CASE("a row source of one's own serves every route") {
  const auto v = four_views(120);
  const Data source(std::make_shared<const Squares>(v[0]));
  const MatrixXd stored = v[0].cwiseAbs2();
  for (const MultiCcaOptions& options : {MultiCcaOptions{}, MultiCcaOptions{2, {{Kernel{}}}},
                                         MultiCcaOptions{2, {{Kernel{}}}, {}, 30}}) {
    CHECK(distance(fit(Dataset{source, v[1], v[2]}, options).transform(source),
                   fit(Dataset{stored, v[1], v[2]}, options).transform(stored)) == 0);
  }
}

TEST_CASE("with one column in Y, every classical test is the regression's F test") {
  const MatrixXd x = noise(30, 2, 1), y = 0.3 * x.col(0) + noise(30, 1, 2);
  const Model model = fit(x, y, CcaOptions{});
  const MatrixXd centered = linear_features(y, y).training;
  const double unexplained =
      (y - MatrixXd(model.predict(x))).squaredNorm() / centered.squaredNorm();
  const ClassicalTests tests = classical_tests(model);
  for (const FTest& test : {tests.wilks, tests.pillai, tests.hotelling_lawley, tests.roy}) {
    CHECK(test.f == doctest::Approx((1 / unexplained - 1) * 27 / 2).epsilon(1e-12));
    // The tail of F with 2 degrees of freedom above has a closed form.
    CHECK(test.p == doctest::Approx(std::pow(unexplained, 27.0 / 2)).epsilon(1e-12));
  }
  CHECK_THROWS_SAYING(InvalidInput, "plain CCA", classical_tests(fit(x, y, OrccaOptions{})));
}

TEST_CASE("the default grids follow the units") {
  const Views all = linked(100, 5, 4);
  const SearchGrid plain = default_grid(all.x, all.y, OrccaOptions{});
  const SearchGrid scaled = default_grid(10 * all.x, all.y, OrccaOptions{});
  REQUIRE(plain.regularizations.size() == 49);
  CHECK(plain.gammas.empty());
  CHECK(scaled.regularizations[20].x == doctest::Approx(100 * plain.regularizations[20].x));
  CHECK(scaled.regularizations[20].y == plain.regularizations[20].y);
  const SearchGrid kernel = default_grid(all.x, all.y, OrkccaOptions{});
  REQUIRE(kernel.gammas.size() == 3);
  CHECK(kernel.gammas[1].y == fit(all.x, all.y, OrkccaOptions{}).gamma().y);
}
