// Products and factorisations against Eigen's own, on every instruction set.
#include "linalg/lanczos.hpp"
#include "linalg/products.hpp"
#include "linalg/semidefinite.hpp"
#include "linalg/spectral.hpp"
#include "linalg/triangular.hpp"
#include "linalg/tridiagonal.hpp"
#include "scene.hpp"
#include "solver/whitened.hpp"

namespace {

MatrixXd with_spectrum(const VectorXd& values) {
  const VectorXd a = noise(values.size(), 1, 1).normalized(),
                 b = noise(values.size(), 1, 2).normalized();
  MatrixXd matrix = values.asDiagonal();
  for (const VectorXd& axis : {a, b}) {
    matrix -= 2 * axis * (axis.transpose() * matrix);
    matrix -= 2 * (matrix * axis) * axis.transpose();
  }
  return matrix;
}

MatrixXd tridiagonal(const VectorXd& diagonal, const VectorXd& subdiagonal) {
  MatrixXd matrix = diagonal.asDiagonal();
  matrix.diagonal(-1) = matrix.diagonal(1) = subdiagonal;
  return matrix;
}

/// The worst of the residuals, over the matrix's size, and of the losses of orthogonality.
double eigen_error(const MatrixXd& a, const VectorXd& values, const MatrixXd& vectors) {
  const Index count = vectors.cols();
  const double size = std::max(a.cwiseAbs().rowwise().sum().maxCoeff(), 1e-300);
  return std::max(
      ((a * vectors - vectors * values.head(count).asDiagonal()) / size).cwiseAbs().maxCoeff(),
      (vectors.transpose() * vectors - MatrixXd::Identity(count, count)).cwiseAbs().maxCoeff());
}

Pencil::Operator times(const MatrixXd& a) {
  return [&a](const Matrix& z) -> Matrix { return a * z; };
}

}  // namespace

TEST_CASE("products of any shape and order touch only their own block") {
  on_every_instruction_set([](Workers& workers) {
    for (const auto& [m, k, n] : {std::array<Index, 3>{1, 1, 1},
                                  {7, 3, 1},
                                  {1, 9, 6},
                                  {13, 5, 11},
                                  {203, 300, 9},
                                  {5, 1100, 3},
                                  {61, 270, 75},
                                  {200, 17, 53}}) {
      const MatrixXd a = noise(m, k, 1), b = noise(k, n, 2), start = noise(m + 3, n + 2, 3);
      const RowMatrix a_rows = a, b_rows = b;
      MatrixXd expected = start;
      expected.block(1, 1, m, n) -= 0.5 * a * b;
      for (const In left : {In(a), In(a_rows)}) {
        for (const In right : {In(b), In(b_rows)}) {
          MatrixXd by_columns = start;
          RowMatrix by_rows = start;
          add_product(-0.5, left, right, by_columns.block(1, 1, m, n), workers);
          add_product(-0.5, left, right, by_rows.block(1, 1, m, n), workers);
          CHECK(distance(by_columns, expected) < 1e-12);
          CHECK(distance(by_rows, expected) < 1e-12);
        }
        const MatrixXd before = noise(m, m, 4);
        MatrixXd lower = before, added = before;
        add_self_product(1, left, lower, workers);
        added.triangularView<Eigen::Lower>() += a * a.transpose();
        CHECK(distance(lower, added) < 1e-10);
        lower = before;
        add_self_product(Eigen::MatrixXf(a.cast<float>()), lower, workers);
        CHECK(distance(lower, added) < 1e-6 * real(k * m));
      }
    }
  });
}

TEST_CASE("triangular solves invert the factor from either side") {
  on_every_instruction_set([](Workers& workers) {
    for (const Index n : {1, 9, 70, 205}) {
      const MatrixXd a = with_spectrum(VectorXd::LinSpaced(n, 0.01, 2)), b = noise(n, 27, 5);
      MatrixXd lower = a.triangularView<Eigen::Lower>();
      REQUIRE(cholesky(lower, workers));
      CHECK(distance(lower * lower.transpose(), a) < 1e-13);
      MatrixXd left = b, right = b.transpose(), white = a;
      solve_cholesky(lower, left, workers);
      solve_cholesky(lower, right.transpose(), workers);
      CHECK(distance(a * left, b) < 1e-11);
      CHECK(distance(right * a, b.transpose()) < 1e-11);
      CHECK(distance(a * (*Inverse::of(a, workers))(b), b) < 1e-11);
      CHECK(distance(lower * inverse_of_lower(lower, workers), MatrixXd::Identity(n, n)) < 1e-12);
      whiten_symmetric(lower, white, workers);
      CHECK(distance(MatrixXd(white.triangularView<Eigen::Lower>()), MatrixXd::Identity(n, n)) <
            1e-11);
      CHECK(!Inverse::of(a - 2.5 * MatrixXd::Identity(n, n), workers));
    }
  });
}

TEST_CASE("a semidefinite factor stops at the rank") {
  Workers workers(kRun);
  for (const Index rank : {1, 48, 101, 130}) {
    const MatrixXd f = noise(130, rank, 1), a = f * f.transpose();
    const SemidefiniteFactor found(a.triangularView<Eigen::Lower>(), 1e-9, 130, workers);
    CHECK(found.rank() == rank);
    CHECK(distance(found.factor * found.factor.transpose(), a) < 1e-10);
    CHECK(take_rows(found.factor, found.pivots).isLowerTriangular(0));
    CHECK(std::is_sorted(found.sizes.begin(), found.sizes.end(), std::greater<>()));
  }
}

TEST_CASE("eigenvectors stay orthogonal on the spectra that trouble eigensolvers") {
  Workers workers(kRun);
  for (const Index n : {1, 2, 25, 105, 420}) {
    const auto each = [](Index size, const auto& of) {
      return VectorXd(VectorXd::NullaryExpr(size, of));
    };
    const MatrixXd random = noise(n, n, 7);
    const VectorXd ones = VectorXd::Ones(n - 1);
    const std::vector<MatrixXd> matrices{
        random + random.transpose(), 1e-290 * random * random.transpose(), MatrixXd::Zero(n, n),
        MatrixXd::Ones(n, n), with_spectrum(each(n, [](Index i) { return real(i % 3); })),
        with_spectrum(each(n, [](Index i) { return 1 + 1e-15 * real(i); })),
        with_spectrum(each(n, [](Index i) { return std::pow(-0.5, real(i)); })),
        tridiagonal(VectorXd::Constant(n, 2), -ones),
        tridiagonal(each(n, [](Index i) { return std::pow(0.1, real(i)); }),
                    each(n - 1, [](Index i) { return std::pow(0.1, real(i + 1)); })),
        // Wilkinson's matrices of size 21, glued.
        tridiagonal(each(n, [](Index i) { return std::abs(real(i % 21 - 10)); }),
                    each(n - 1, [](Index i) { return i % 21 == 20 ? 1e-8 : 1; }))};
    for (const MatrixXd& a : matrices) {
      CAPTURE(n);
      CAPTURE(&a - matrices.data());
      const Spectrum all = symmetric_eigen(a.triangularView<Eigen::Lower>(), n, workers);
      CHECK(eigen_error(a, all.values, all.vectors) < 3e-14);
      CHECK(std::is_sorted(all.values.begin(), all.values.end(), std::greater<>()));
      const Spectrum some = symmetric_eigen(a, (n + 4) / 5, workers);
      CHECK(eigen_error(a, all.values, some.vectors) < 3e-14);
      CHECK((symmetric_eigen(a, 0, workers).values - all.values).cwiseAbs().maxCoeff() <=
            1e-13 * all.values.cwiseAbs().maxCoeff());
      if (n < 2 || !a.isApprox(tridiagonal(a.diagonal(), a.diagonal(-1)), 0) ||
          !(a.diagonal(-1).minCoeff() > 0))
        continue;
      const Spectrum top = top_eigenpair({a.diagonal(), a.diagonal(-1)});
      CHECK(eigen_error(a, all.values, top.vectors) < 3e-14);
    }
  }
}

TEST_CASE("singular values far under the largest keep their digits") {
  Workers workers(kRun);
  const VectorXd values = VectorXd::LinSpaced(40, 0, -11 * std::log(10)).array().exp();
  for (const Index count : {39, 40}) {
    const SingularTriplets top = largest_singular(with_spectrum(values), count, workers);
    CHECK((top.values - values).head(count).cwiseAbs().maxCoeff() < 1e-14);
    CHECK(distance(top.vectors.x.transpose() * top.vectors.x, MatrixXd::Identity(count, count)) <
          1e-13);
  }
}

TEST_CASE("the largest eigenvalues of several operators, whichever runs out first") {
  Workers workers(kRun);
  MatrixXd values = MatrixXd::Zero(kPanel, 90);
  values.row(0) = VectorXd::LinSpaced(90, 0, 1).cwiseSqrt();
  values.row(1).head(2) << 0.3, 0.1;
  values.row(2).setConstant(1e-40);
  const auto apply = [&](const Matrix& rows) -> Matrix { return rows.cwiseProduct(values); };
  const Vector found = largest_eigenvalues(noise(4, 90, 1), apply, 1e-6, workers);
  CHECK(distance(found.cwiseProduct(Eigen::Vector4d(1, 1, 1e40, 1)),
                 Eigen::Vector4d(1, 0.3, 1, 0)) < 1e-9);
}

TEST_CASE(
    "Lanczos solves a pencil, and gives up at a tie as wide as its block or when T runs out") {
  Workers workers(kRun);
  const Index size = 300;
  const auto allowed = [](const Vector&, Index) { return 1e-11; };
  const MatrixXd root = with_spectrum(VectorXd::LinSpaced(size, 1, 2)), t = root * root,
                 inverse = with_spectrum(VectorXd::LinSpaced(size, 1, 2).cwiseInverse());
  const auto solve = [&](const MatrixXd& of_t, Index ties) {
    VectorXd values = VectorXd::LinSpaced(size, 0.1, -0.1);
    values.head(12) = VectorXd::LinSpaced(12, 3, 1);
    values.segment(1, ties).setConstant(values[1]);
    const MatrixXd c = inverse * with_spectrum(values) * inverse;
    const Pencil pencil{size, times(of_t), symmetric_step(times(c), workers), 1e-10};
    Lanczos lanczos(pencil, 4, 200, workers);
    if (!lanczos.converge(10, 24, allowed)) return false;
    const MatrixXd w = lanczos.vectors(lanczos.ritz()), z = lanczos.images(lanczos.ritz());
    CHECK(distance(lanczos.values().head(10), values.head(10)) < 1e-11);
    CHECK(distance(t * w, z) < 1e-11);
    CHECK(distance(w.transpose() * z, MatrixXd::Identity(10, 10)) < 1e-11);
    CHECK(distance(c * z, w * values.head(10).asDiagonal()) < 1e-10);
    CHECK(distance(c * z, lanczos.vectors(lanczos.stepped())) < 1e-13);
    return true;
  };
  CHECK(solve(t, 1));
  CHECK(solve(t, 3));
  CHECK(!solve(t, 6));
  CHECK(!solve(root.leftCols(14) * root.topRows(14), 1));
}

TEST_CASE("many views' crowded, tied and tiny roots are found") {
  Workers workers(kRun);
  const Index size = 160;
  VectorXd values = VectorXd::LinSpaced(size, 0.01, 0);
  values.head(4) << 1, 0.9999, 0.9999, 0.9;
  const Links links = Links::complete(3);
  for (const double scale : {1.0, 1e-30}) {
    const std::vector<Matrix> cross(3, with_spectrum(scale * values));
    const Eigenvectors top = leading_eigenvectors(links, cross, 4, 1e-11, workers);
    CHECK(distance(top.roots / scale, values.head(4)) < 1e-11);
    for (const Matrix& part : top.parts) CHECK(eigen_error(cross[0], top.roots, part) < 1e-10);
  }
}

TEST_CASE("products in 16 bits are near, and never overflow") {
  constexpr Index kRows = 383, kCols = 80;
  RowMatrix rows = noise(kRows, kCols, 1);
  rows.col(0).setConstant(-3);
  rows.col(1) = -rows.col(0);
  rows.col(2).setZero();
  rows.col(3) = Vector::Unit(kRows, kRows - 1);
  rows.col(4) *= 1e-9;
  const Eigen::MatrixXf single = rows.transpose().cast<float>();
  const Vector lengths = rows.colwise().norm();
  on_every_instruction_set([&](Workers& workers) {
    if (!simd_for(workers).in_short) return;
    Packed<ShortPair> run;
    run.resize(ceil_div(kRows, 2), kCols);
    fill_shortened(simd_for(workers), single.transpose(), 0, run);
    Matrix sum = Matrix::Zero(kCols, kCols);
    add_self_product(1, run, sum, workers);
    mirror_lower(sum, workers);
    CHECK(((sum - rows.transpose() * rows).array().abs() <=
           (5e-4 * lengths * lengths.transpose()).array())
              .all());
  });
}

TEST_CASE("a few singular pairs of a large matrix") {
  constexpr Index kSize = 2000;
  Workers workers(kRun);
  const VectorXd apart = VectorXd::LinSpaced(kSize, 0, -200).array().exp() * 1e-90;
  MatrixXd cross = MatrixXd::Zero(kSize, kSize + 3);
  cross.rightCols(kSize) = with_spectrum(apart);
  const Eigenvectors found = few_leading_pairs(cross, 4, workers).value();
  CHECK(found.roots.isApprox(apart.head(4), 1e-13));
  CHECK((cross * found.parts[1]).isApprox(found.parts[0] * found.roots.asDiagonal(), 1e-11));

  // A tie that is wider than the block is left to the dense solver.
  VectorXd tied = apart;
  tied.head(12).setConstant(apart[0]);
  CHECK(!few_leading_pairs(with_spectrum(tied), 14, workers));
}
