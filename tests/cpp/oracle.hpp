// Naive dense solutions with Eigen's own decompositions, and data to try them on.
#pragma once

#include <Eigen/Eigenvalues>
#include <orkcca/orkcca.hpp>
#include <random>

using Eigen::MatrixXd;
using Eigen::VectorXd;
using namespace orkcca;

inline MatrixXd noise(Index rows, Index cols, unsigned seed) {
  std::mt19937 bits(seed);
  MatrixXd values(rows, cols);
  for (Index i = 0; i < values.size(); ++i) values(i) = static_cast<double>(bits()) / 0x1p31 - 1;
  return values;
}

struct Views {
  MatrixXd x, y;
};

/// Different seeds give different rows of the same two linked views.
inline Views linked(Index rows, Index p, Index q, unsigned seed = 0) {
  const MatrixXd shared = noise(rows, 3, 10 + seed), bent = (2 * shared).array().sin();
  return {shared * noise(3, p, 1) + 0.3 * noise(rows, p, 100 + seed),
          bent * noise(3, q, 2) + 0.3 * noise(rows, q, 200 + seed)};
}

inline double distance(const MatrixXd& a, const MatrixXd& b) {
  return (a - b).cwiseAbs().maxCoeff();
}

inline MatrixXd naive_gram(const MatrixXd& a, const MatrixXd& b, const Kernel& kernel) {
  MatrixXd gram(a.rows(), b.rows());
  const double gamma = kernel.gamma.value_or(0);
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < b.rows(); ++j) {
      const VectorXd u = a.row(i), v = b.row(j);
      const double values[] = {std::exp(-gamma * (u - v).squaredNorm()), u.dot(v),
                               std::pow(gamma * u.dot(v) + kernel.coef0, kernel.degree),
                               std::exp(-gamma * (u - v).lpNorm<1>()),
                               u.dot(v) / u.norm() / v.norm()};
      gram(i, j) = values[static_cast<int>(kernel.type)];
    }
  }
  return gram;
}

struct Features {
  MatrixXd training, fresh;
};

inline Features linear_features(const MatrixXd& training, const MatrixXd& fresh) {
  const Eigen::RowVectorXd mean = training.colwise().mean();
  return {training.rowwise() - mean, fresh.rowwise() - mean};
}

inline Features kernel_features(const MatrixXd& training, const MatrixXd& fresh,
                                const Kernel& kernel, Penalty penalty) {
  Features f =
      linear_features(naive_gram(training, training, kernel), naive_gram(fresh, training, kernel));
  for (MatrixXd* gram : {&f.training, &f.fresh}) gram->colwise() -= gram->rowwise().mean().eval();
  if (penalty == Penalty::coefficients) return f;
  const Eigen::SelfAdjointEigenSolver<MatrixXd> spectrum(f.training);
  const VectorXd values = spectrum.eigenvalues();
  const VectorXd inverse_roots = (values.array() > 1e-11).select(values.array().rsqrt(), 0);
  const MatrixXd map = spectrum.eigenvectors() * inverse_roots.asDiagonal();
  return {f.training * map, f.fresh * map};
}

struct Truth {
  VectorXd eigenvalues;
  MatrixXd variates;  ///< Of X's fresh rows, for directions of length 1.
};

inline Truth naive_pairs(const Features& x, const Features& y, double regularization, Index count) {
  const auto penalized = [&](const MatrixXd& f) -> MatrixXd {
    MatrixXd b = f.transpose() * f;
    b.diagonal().array() += static_cast<double>(f.rows()) * regularization;
    return b;
  };
  const MatrixXd cross = x.training.transpose() * y.training;
  const MatrixXd a = cross * penalized(y.training).llt().solve(MatrixXd(cross.transpose()));
  const Eigen::GeneralizedSelfAdjointEigenSolver<MatrixXd> solver(a, penalized(x.training));
  const MatrixXd directions = solver.eigenvectors().rightCols(count).rowwise().reverse();
  return {solver.eigenvalues().tail(count).reverse(), x.fresh * directions.colwise().normalized()};
}

inline bool is_exact(const Model& model, const MatrixXd& fresh, const Truth& truth) {
  const MatrixXd found = model.transform(fresh);
  bool exact = distance(model.eigenvalues(), truth.eigenvalues) < 1e-8;
  for (Index j = 0; j < found.cols(); ++j) {
    const VectorXd u = found.col(j), v = truth.variates.col(j);
    exact = exact && std::min((u - v).norm(), (u + v).norm()) < 1e-5 * v.norm();
  }
  return exact;
}
