#include "analysis/distributions.hpp"
#include "scene.hpp"

TEST_CASE("a pivoted Cholesky factor knows what it leaves out") {
  Workers workers(kRun);
  const MatrixXd x = noise(600, 2, 1), fresh = noise(7, 2, 2);
  const Kernel kernel{KernelType::rbf, 1.5};
  const TrainingKernel training = training_kernel(x, kernel, workers);
  PivotedCholesky cholesky(training, Adjustment(x.rows()), 0, workers);
  const MatrixXd anchor = x.row(cholesky.basis_rows().back());
  const auto anchored = [&](const MatrixXd& rows) -> MatrixXd {
    return ((naive_gram(rows, x, kernel).colwise() - naive_gram(rows, anchor, kernel).col(0))
                .rowwise() -
            naive_gram(anchor, x, kernel).row(0))
               .array() +
           1;
  };
  const MatrixXd gram = anchored(x);
  const double centered_trace =
      kernel_features(x, x, kernel, Penalty::coefficients).training.trace();
  while (cholesky.remainder() > 1e-9) {
    const Index before = cholesky.rank();
    const double remainder = cholesky.remainder();
    cholesky.grow(20, 0, workers);
    REQUIRE((cholesky.rank() > before && cholesky.rank() <= before + 20));
    CHECK(std::abs(cholesky.remainder_at(before) - remainder) < 1e-10);
    Matrix factor = cholesky.release();
    const MatrixXd rest = gram - factor * factor.transpose();
    cholesky.resume(std::move(factor));
    CHECK(std::abs(rest.trace() - cholesky.remainder()) < 1e-10);
    CHECK(take_rows(rest, cholesky.basis_rows()).cwiseAbs().maxCoeff() < 1e-12);
    CHECK(std::abs(cholesky.centered_trace() - centered_trace - rest.sum() / 600) < 1e-9);
  }
  // Good pivots need few more columns than the spectrum does.
  const VectorXd spectrum =
      Eigen::SelfAdjointEigenSolver<MatrixXd>(gram, Eigen::EigenvaluesOnly).eigenvalues();
  CHECK(real(cholesky.rank()) < 1.6 * real((spectrum.array() > 1e-10).count()));
  const NystromMap map = cholesky.map();
  const Projector to_features(
      map.project(Vector::Zero(map.rank()), Matrix::Identity(map.rank(), map.rank()), workers));
  CHECK(distance(to_features.apply(Data(fresh), workers) * cholesky.release().transpose(),
                 anchored(fresh)) < 1e-8);
}

TEST_CASE("it stops at the rank of repeated rows and of a polynomial") {
  Workers workers(kRun);
  for (const auto& [x, kernel, rank] :
       {std::tuple(MatrixXd(noise(9, 3, 1).replicate(20, 1)), Kernel{KernelType::rbf, 1.0}, 8),
        std::tuple(noise(200, 3, 1), Kernel{KernelType::poly, 1.0, 2}, 9)}) {
    const TrainingKernel training = training_kernel(x, kernel, workers);
    PivotedCholesky cholesky(training, Adjustment(x.rows()), 0, workers);
    while (cholesky.remainder() > 0) cholesky.grow(4, 0, workers);
    CHECK(cholesky.rank() == rank);
    CHECK(cholesky.hidden() == 0);
  }
}

TEST_CASE("the adjustment is one projection in all of its forms") {
  Workers workers(kRun);
  const Index n = 40;
  const MatrixXd f = noise(n, 5, 1).array() + 3,
                 centering = MatrixXd::Identity(n, n).array() - 1.0 / n;
  const Adjustment plain(n);
  Matrix columns = f, products = f.transpose() * f;
  CHECK(distance(plain.center(columns), f.colwise().mean().transpose()) < 1e-14);
  CHECK(distance(columns, centering * f) < 1e-14);
  CHECK(distance(plain.center_products(products, f.colwise().sum()),
                 f.colwise().mean().transpose()) < 1e-14);
  CHECK(distance(products.selfadjointView<Eigen::Lower>(), columns.transpose() * columns) < 1e-12);
  RowMatrix gram = f * f.transpose();
  const VectorXd means = gram.rowwise().mean();
  Adjustment::center_gram(gram, means.data(), means.data(), means.mean());
  CHECK(distance(gram, columns * columns.transpose()) < 1e-12);

  MatrixXd design(n, 3);
  design << VectorXd::Ones(n), noise(n, 2, 2);
  const MatrixXd basis =
      (design.transpose() * design).llt().matrixL().solve(design.transpose()).transpose();
  Adjustment confounded(n);
  confounded.set_confounds(basis.rightCols(2));
  confounded.apply(columns = f, workers);
  CHECK(distance(columns,
                 f - design * (design.transpose() * design).llt().solve(design.transpose() * f)) <
        1e-13);
  CHECK(plain.degrees_of_freedom() == n - 1);
  CHECK(confounded.degrees_of_freedom() == n - 3);
  CHECK(confounded.total_weight() == n);
}

TEST_CASE("centring keeps the digits beside a large offset") {
  Matrix columns(3, 2);
  columns << 1e15, 0.1, 1e15 + 1, 0.1, 1e15 + 3, 0.1;
  Adjustment(3).center(columns);
  CHECK(distance(columns.col(0), Eigen::Vector3d(-4, -1, 5) / 3) < 1e-15);
  CHECK(columns.col(1).isZero(0));
}

TEST_CASE("a sketch sees the directions that were made from it") {
  Scene scene(kEveryKind, chain(), 50, 12);
  for (Index view = 0; view < 4; ++view) {
    const SketchedOperator& f = scene.features(view);
    const Matrix w = noise(12, 2, 1), a = f.from_sketch(w, scene.workers);
    CHECK(distance(f.to_sketch(a, scene.workers), w) < 1e-10);
    if (f.is_explicit()) continue;
    CHECK(distance(f.sketch_variates(w, scene.workers),
                   scene.factors[view] * scene.factors[view].transpose() * a) < 1e-10);
  }
}

TEST_CASE("a dual operator drops the mean and the differences between copies of a row") {
  Scene scene({Kind::dual_gram, Kind::factor}, Links::complete(2), 240, 10, 3);
  const Matrix given = noise(240, 2, 1);
  Matrix a = given;
  scene.features(0).drop_null_space(a);
  CHECK(distance(scene.dense[0] * a, scene.dense[0] * given) < 1e-12);
  CHECK(distance(a, a.topRows(80).replicate(3, 1)) == 0);
  CHECK(a.colwise().sum().norm() < 1e-13);
}

TEST_CASE("the tail of F has its closed forms") {
  for (const double f : {1e-9, 0.3, 1.0, 4.0, 300.0}) {
    for (const double df : {1.0, 7.5, 200.0}) {
      CHECK(f_survival(f, 2, df) / std::pow(1 + 2 * f / df, -df / 2) ==
            doctest::Approx(1).epsilon(1e-11));
      CHECK(f_survival(f, df, 2) / -std::expm1(-df / 2 * std::log1p(2 / f / df)) ==
            doctest::Approx(1).epsilon(1e-11));
    }
  }
  CHECK(f_survival(1, 3e6, 3e6) == doctest::Approx(0.5).epsilon(1e-8));
  CHECK(f_survival(HUGE_VAL, 3, 4) == 0);
  CHECK(f_survival(0, 3, 4) == 1);
}
