// Serves a saved model: reads rows of X from standard input, as numbers between spaces, and for
// each writes its variates and then its prediction of Y.
#include <iostream>
#include <orkcca/orkcca.hpp>

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: serve MODEL < rows");
  const orkcca::Model model = orkcca::load(argv[1]);
  std::cout.precision(17);
  Eigen::RowVectorXd row(model.x_mean().size());
  while (!(std::cin >> std::ws).eof()) {
    for (double& value : row) {
      if (!(std::cin >> value)) throw std::invalid_argument("a row is short, or holds no number");
    }
    std::cout << model.transform(row) << ' ' << model.predict(row) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
