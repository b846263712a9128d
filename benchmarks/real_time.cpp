// Times single calls with a workspace, beside a bare Eigen product with the same weights. Prints a
// table in Markdown.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>

#include "orkcca/orkcca.hpp"

using namespace orkcca;

namespace {

/// The rows take turns, so that no call can be left out or foreseen.
constexpr Index kRows = 16;

struct Latency {
  double median, tail;  ///< In microseconds. The tail is the 99.9th percentile.
};

using Work = std::function<void(Index row)>;

/// Each work's time for one call. The works take turns, so that a busy spell falls on all. A median
/// is of runs of 16 calls, since one may be shorter than a reading of the clock; a tail is of
/// single calls, and includes that reading.
std::vector<Latency> latencies(const std::vector<Work>& works, int samples) {
  using Clock = std::chrono::steady_clock;
  const auto time = [](const Work& work, Index first, Index count) {
    const auto start = Clock::now();
    for (Index i = first; i < first + count; ++i) work(i % kRows);
    return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
  };
  std::vector<std::vector<double>> runs(works.size()), calls(works.size());
  for (int turn = 0; turn < samples / 100; ++turn) {
    for (std::size_t at = 0; at < works.size(); ++at) {
      for (int i = 0; i < 5; ++i) runs[at].push_back(time(works[at], 0, kRows) / kRows);
      for (int i = 0; i < 100; ++i) calls[at].push_back(time(works[at], i, 1));
    }
  }
  std::vector<Latency> found;
  for (std::size_t at = 0; at < works.size(); ++at) {
    std::sort(runs[at].begin(), runs[at].end());
    std::sort(calls[at].begin(), calls[at].end());
    found.push_back({runs[at][runs[at].size() / 2], calls[at][calls[at].size() * 999 / 1000]});
  }
  return found;
}

void report(const std::string& name, const std::vector<Latency>& found) {
  std::printf("| %s | %.3g µs | %.3g µs |", name.c_str(), found[0].median, found[0].tail);
  if (found.size() == 1) return void(std::printf(" | |\n"));
  std::printf(" %.3g µs | **%.2f** |\n", found[1].median, found[0].median / found[1].median);
}

std::string shape(Index from, Index to) {
  return std::to_string(from) + " → " + std::to_string(to);
}

template <class Scalar>
void linear(Index cols, Index pairs, bool predict = false) {
  using Rows = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Rows x = Rows::Random(400, cols), y = Rows::Random(400, std::max<Index>(pairs, 20));
  const Model model = fit(x, y, OrccaOptions{pairs});
  const Eigen::MatrixXd weights = model.x_weights();
  const Eigen::MatrixXd slopes = Eigen::MatrixXd::Random(pairs, y.cols());
  Workspace workspace(model);
  Eigen::RowVectorXd u(pairs), guess(y.cols()), widened(cols);
  const Work ours = [&](Index i) {
    predict ? model.predict_into(x.row(i), guess, workspace)
            : model.transform_into(x.row(i), u, workspace);
  };
  const Work bare = [&](Index i) {
    if constexpr (std::is_same_v<Scalar, float>) {
      u.noalias() = (widened = x.row(i).template cast<double>()) * weights;
    } else {
      u.noalias() = x.row(i) * weights;
    }
    if (predict) guess.noalias() = u * slopes;
  };
  report("Linear, " + shape(cols, pairs) + (predict ? " → 20, predicted" : "") +
             (std::is_same_v<Scalar, float> ? ", float" : ""),
         latencies({ours, bare}, cols * pairs > 10000 ? 20000 : 200000));
}

void kernel(Index rows, Index cols) {
  const RowMatrix x = RowMatrix::Random(rows, cols);
  const Model model = fit(x, x.cwiseAbs(), OrkccaOptions{10});
  Workspace workspace(model);
  Eigen::RowVectorXd u(10);
  report("RBF on " + std::to_string(rows) + " rows, " + shape(cols, 10),
         latencies({[&](Index i) { model.transform_into(x.row(i), u, workspace); }}, 10000));
}

void signals() {
  std::vector<Data> tables;
  for (int i = 0; i < 40; ++i) tables.emplace_back(RowMatrix::Random(250, 10));
  const References references(tables);
  Workspace workspace(references, 8);
  const RowMatrix signal = RowMatrix::Random(250 + kRows, 8);
  RowMatrix out(40, 8);
  const Work match = [&](Index i) {
    references.canonical_correlations_into(signal.middleRows(i, 250), out, workspace);
  };
  report("250 × 8 against 40 references of 10 columns", latencies({match}, 10000));
}

}  // namespace

int main() {
  std::puts("| Work | Median | 99.9th percentile | Bare Eigen | Times as long |");
  std::puts("| --- | --- | --- | --- | --- |");
  for (const auto& [cols, pairs] :
       {std::pair{8, 2}, {30, 1}, {30, 5}, {100, 10}, {392, 50}, {5000, 3}}) {
    linear<double>(cols, pairs);
  }
  linear<float>(100, 10);
  linear<double>(100, 10, true);
  kernel(1000, 8);
  kernel(4000, 100);
  signals();
}
