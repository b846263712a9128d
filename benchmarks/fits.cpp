// Times one fit from C++, on two row-major views that lie one after the other in a file.
#include <chrono>
#include <fstream>
#include <iostream>

#include "orkcca/orkcca.hpp"

using namespace orkcca;

namespace {

template <class Scalar>
Data read_view(std::istream& file, Index rows, Index cols) {
  Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> view(rows, cols);
  file.read(reinterpret_cast<char*>(view.data()), view.size() * sizeof(Scalar));
  return Data(std::move(view));
}

Options options_from(std::istream& words) {
  std::string model;
  Index pairs = 0;
  double regularization = 0;
  words >> model >> pairs >> regularization;
  if (model == "CCA") return CcaOptions{pairs};
  if (model == "ORCCA") return OrccaOptions{pairs, regularization};
  if (model == "SparseCCA") {
    double y_keep = 0;
    words >> y_keep;
    return SparseCcaOptions{pairs, {regularization, y_keep}};
  }
  OrkccaOptions options;
  options.n_components = pairs;
  options.regularization = regularization;
  std::string penalty;
  words >> penalty >> options.kernel.x.gamma.emplace() >> options.kernel.y.gamma.emplace();
  options.penalty = penalty == "rkhs" ? Penalty::rkhs : Penalty::coefficients;
  return options;
}

}  // namespace

// Reads: file dtype rows p q model pairs regularization [penalty gamma gamma], or for SparseCCA
// two keeps after the pairs. Prints the best of the runs that start within three seconds, and the
// first eigenvalue.
int main() {
  std::string path, dtype;
  Index rows = 0, p = 0, q = 0;
  std::getline(std::cin, path) >> dtype >> rows >> p >> q;
  const Options options = options_from(std::cin);
  std::ifstream file(path, std::ios::binary);
  const auto read = dtype == "float32" ? read_view<float> : read_view<double>;
  const Data x = read(file, rows, p), y = read(file, rows, q);
  if (!std::cin || !file) {
    std::cerr << "cannot read the fit; benchmarks/speed.py shows how to call this\n";
    return 2;
  }
  double best = HUGE_VAL, first = 0;
  for (double total = 0; total < 3;) {
    const auto start = std::chrono::steady_clock::now();
    first = fit(x, y, options).eigenvalues()[0];
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
    total += taken.count();
  }
  std::cout.precision(15);
  std::cout << best << ' ' << first << '\n';
}
