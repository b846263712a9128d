#include <thread>

#include "checks.hpp"
#include "oracle.hpp"

const Options kAllModels[] = {CcaOptions{2}, OrccaOptions{2}, OrkccaOptions{}};

TEST_CASE("units offsets and redundant columns leave cca alone") {
  const Views plain = linked(200, 4, 5);
  const VectorXd expected = fit(plain.x, plain.y, CcaOptions{}).correlations();
  const auto error_with = [&](const MatrixXd& x) {
    const Model model = fit(x, plain.y, CcaOptions{});
    return model.n_components() == 4 ? distance(model.correlations(), expected) : 1;
  };
  CHECK(error_with(plain.x * Eigen::Vector4d(1e-8, 1e8, 1e200, 1e-200).asDiagonal()) < 1e-10);
  CHECK(error_with(plain.x.array() + 1e9) < 1e-6);
  CHECK(error_with(plain.x * Eigen::Vector4d(1, 1e-3, 1e-6, 1e-10).asDiagonal() * noise(4, 4, 5)) <
        1e-6);
  MatrixXd padded(200, 6);
  padded << plain.x, plain.x.col(1), VectorXd::Constant(200, 1e9 + 0.1);
  CHECK(error_with(padded) < 1e-12);
}

TEST_CASE("far clusters keep their kernel") {
  MatrixXd x = noise(40, 12, 1).array() + 1e8;
  x.topRows(20) *= -1;
  CHECK(distance(rbf_gram(x, {}, 0.1), naive_gram(x, x, {KernelType::rbf, 0.1})) < 1e-14);
}

TEST_CASE("any eigen layout gives the same bits") {
  const Views train = linked(100, 9, 3);
  const Eigen::MatrixXi whole = (20 * train.x).cast<int>();
  const MatrixXd x = whole.cast<double>(), transposed = x.transpose();
  const RowMatrix by_rows = x;
  const Eigen::MatrixXf single = whole.cast<float>();
  for (const Options& options : kAllModels) {
    const MatrixXd expected = fit(x, train.y, options).transform(x);
    for (const Data& data :
         {Data(whole), Data(by_rows), Data(single), Data(transposed.transpose()), Data(1.0 * x)}) {
      CHECK(distance(fit(data, train.y, options).transform(data), expected) == 0);
    }
    CHECK(distance(fit(x, train.y, options).transform(x.row(7)), expected.row(7)) == 0);
  }
}

TEST_CASE("bad input is named") {
  const Views good = linked(30, 2, 3);
  MatrixXd holed = good.y;
  holed(4, 1) = NAN;
  for (const Options& options : kAllModels) {
    CHECK_THROWS_SAYING(InvalidInput, "Y contains NaN at row 4, column 1",
                        fit(good.x, holed, options));
    CHECK_THROWS_SAYING(InvalidInput, "Y has 9", fit(good.x, good.y.topRows(9), options));
    CHECK_THROWS_SAYING(InvalidInput, "X is empty", fit(MatrixXd(), good.y, options));
    CHECK_THROWS_SAYING(InvalidInput, "X has rank 0", fit(MatrixXd::Ones(30, 2), good.y, options));
    CHECK_THROWS_SAYING(InvalidInput, "rank is 0", fit(good.x.row(0), good.y.row(0), options));
    const Model model = fit(Data(good.x).named({"a", "b"}), good.y, options);
    CHECK_THROWS_SAYING(InvalidInput, "'b' in place of 'a'",
                        model.transform(Data(good.x).named({"b", "a"})));
    CHECK_THROWS_SAYING(InvalidInput, "Y has 2 features", model.transform_y(good.x));
  }
  CHECK_THROWS_SAYING(InvalidInput, "X has rank 2", fit(good.x, good.y, CcaOptions{3}));
  CHECK_THROWS_SAYING(InvalidInput, "ORCCA", fit(noise(30, 28, 1), good.y, CcaOptions{}));
  CHECK_THROWS_SAYING(InvalidInput, "regularization", fit(good.x, good.y, OrccaOptions{1, NAN}));
  CHECK_THROWS_SAYING(InvalidInput, "gamma",
                      fit(good.x, good.y, OrkccaOptions{1, Kernel{KernelType::rbf, 1e-300}}));
  CHECK_THROWS_SAYING(InvalidInput, "kernel of X overflows",
                      fit(1e40 * good.x, good.y, OrkccaOptions{1, Kernel{KernelType::poly, 1.0}}));
  const MatrixXd negative = -MatrixXd::Identity(30, 30);
  CHECK_THROWS_SAYING(InvalidInput, "indefinite",
                      fit(negative, negative, OrkccaOptions{1, Kernel{KernelType::precomputed}}));
}

TEST_CASE("a loose fit carries a warning") {
  const Views wide = linked(20, 60, 60), tall = linked(200, 4, 4);
  CHECK(!fit(wide.x, wide.y, OrccaOptions{2, 1e-9}).overfit_warning().empty());
  CHECK(fit(tall.x, tall.y, OrccaOptions{2, 1e-9}).overfit_warning().empty());
}

TEST_CASE("too large a result is refused") {
  const VectorXd x = noise(2'000'000, 1, 1);
  CHECK_THROWS_SAYING(TooLarge, "GB", rbf_gram(x, {}, 1));
}

TEST_CASE("the callback reports and cancels at any stage") {
  const Views train = linked(500, 12, 12);
  std::string stages;
  const Forcing forcing("direct");
  Run run;
  run.on_progress = [&, caller = std::this_thread::get_id()](const Progress& progress) {
    CHECK(std::this_thread::get_id() == caller);
    CHECK(progress.fraction >= 0);
    CHECK(progress.fraction <= 1);
    CHECK(progress.seconds_left.value_or(0) >= 0);
    stages += progress.stage;
    return true;
  };
  fit(train.x, train.y, OrkccaOptions{}, run);
  for (const std::string stage : {"reading the rows", "Gram matrix", "direct route", "loadings"}) {
    CHECK(stages.find(stage) != std::string::npos);
    run.on_progress = [&](const Progress& progress) { return progress.stage != stage; };
    CHECK_THROWS_SAYING(Cancelled, "cancelled", fit(train.x, train.y, OrkccaOptions{}, run));
  }
}

TEST_CASE("the thread count changes no bit") {
  const Views train = linked(700, 12, 12);
  for (const Options& options : kAllModels) {
    const MatrixXd expected = fit(train.x, train.y, options, {1}).transform(train.x, {1});
    for (const int threads : {2, 5}) {
      CHECK(distance(fit(train.x, train.y, options, {threads}).transform(train.x, {threads}),
                     expected) == 0);
    }
  }
}

TEST_CASE("ranks follow the precision and the distinct rows") {
  const Eigen::MatrixXf single = (noise(200, 10, 1) * noise(10, 64, 2)).cast<float>();
  CHECK(fit(single, noise(200, 4, 3), CcaOptions{}).ranks().x == 10);
  CHECK_THROWS_SAYING(
      InvalidInput, "distinct rows",
      fit(noise(20, 15, 1).replicate(3, 1), noise(20, 10, 2).replicate(3, 1), CcaOptions{}));
}
