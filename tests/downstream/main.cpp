// Uses the Eigen templates that the library uses too, and frees what it returns. Built with other
// vector flags and AddressSanitizer, it shows that the two allocators never meet.
#include <fstream>
#include <iostream>
#include <orkcca/orkcca.hpp>

#if defined(Eigen) || defined(EIGEN_DONT_PARALLELIZE) || defined(ORKCCA_BUILDING)
#error "orkcca's private definitions leak into the application"
#endif

/// Whether the model that save_model.py wrote gives the variates that it wrote beside each row.
bool serves_python() {
  const orkcca::Model model = orkcca::load("views.orkcca");
  orkcca::Workspace workspace(model);
  std::ifstream lines("rows.txt");
  int served = 0;
  for (std::string name; lines >> name;) {
    const orkcca::ViewModel view = model.view(name);
    Eigen::VectorXf row(view.mean().size());
    Eigen::VectorXd expected(model.n_components()), found(model.n_components());
    for (float& value : row) lines >> value;
    for (double& value : expected) lines >> value;
    view.transform_into(row, found, workspace);
    served += (found - expected).norm() < 1e-10;
  }
  return served == 30;
}

int main() {
  using Eigen::MatrixXd;
  MatrixXd x = MatrixXd::Random(700, 11);
  x.conservativeResize(700, 10);
  const MatrixXd y = x * MatrixXd::Random(10, 10) + 0.1 * MatrixXd::Random(700, 10);

  const orkcca::Model linear = orkcca::fit(x, y, orkcca::CcaOptions{3});
  const MatrixXd expected = (x.rowwise() - linear.x_mean().transpose()) * linear.x_weights();
  const orkcca::Model kernel = orkcca::fit(x, y, orkcca::OrkccaOptions{});
  const MatrixXd gram = orkcca::rbf_gram(x.topRows(50), {}, 1);
  const orkcca::Eigenpairs pairs = orkcca::generalized_eigh(2 * gram, gram, 2);
  bool refused = false;
  try {
    kernel.transform(x.leftCols(3));
  } catch (const orkcca::InvalidInput&) {
    refused = true;
  }
  const bool right = (linear.transform(x) - expected).norm() < 1e-9 && kernel.score(x, y) > 0.9 &&
                     std::abs(pairs.values[1] - 2) < 1e-9 && refused && serves_python();
  const orkcca::Config config = orkcca::config();
  std::cout << (right ? "right" : "WRONG") << " with Eigen " << config.eigen << '\n';
  return right ? 0 : 1;
}
