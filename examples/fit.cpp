// Fits a kernel model to two views of points on a curve, and transforms new rows.
// With an argument, it also saves the model there.
#include <iostream>
#include <orkcca/orkcca.hpp>

int main(int argc, char** argv) {
  const Eigen::ArrayXd angle = 3 * Eigen::ArrayXd::Random(600);
  Eigen::MatrixXd x(600, 2), y(600, 2);
  x << angle, (3 * angle).sin();
  y << (angle / 4).exp() * (2 * angle).cos(), (angle / 4).exp() * (2 * angle).sin();
  y += 0.05 * Eigen::MatrixXd::Random(600, 2);

  orkcca::OrkccaOptions options;
  options.n_components = 3;
  options.kernel = orkcca::Kernel{orkcca::KernelType::rbf, 0.5};
  const orkcca::Model model = orkcca::fit(x.topRows(500), y.topRows(500), options);

  const Eigen::MatrixXd variates = model.transform(x.bottomRows(100));
  const double held_out = model.score(x.bottomRows(100), y.bottomRows(100));
  std::cout << "training correlations: " << model.correlations().transpose()
            << "\nheld-out correlation: " << held_out
            << "\nvariates of the first new row: " << variates.row(0) << '\n';
  if (argc > 1) model.save(argv[1]);
  return held_out > 0.9 ? 0 : 1;
}
