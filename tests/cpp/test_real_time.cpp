#include <Eigen/SVD>
#include <mutex>
#include <sstream>
#include <thread>

#include "checks.hpp"
#include "oracle.hpp"

#ifdef COUNTING
extern thread_local long forbidden_calls;
#else
constexpr long forbidden_calls = 0;
#endif

namespace {

using FloatRows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// The allocations, threads and locks of the work, where they are counted. A new thread has none of
/// the scratch memory that an earlier call may have left.
long cost_of(const std::function<void()>& work) {
  long calls = 0;
  std::thread([&] {
    const long before = forbidden_calls;
    work();
    calls = forbidden_calls - before;
  }).join();
  return calls;
}

bool is_near(const MatrixXd& found, const MatrixXd& expected, double tolerance) {
  return distance(found, expected) <= tolerance * expected.cwiseAbs().maxCoeff();
}

/// With each view, in each precision and order, from the first call on a model that was just read.
void check_serving(const Model& fitted, const std::vector<MatrixXd>& views,
                   const std::optional<Data>& confounds = {}, const MatrixXd& codes = {}) {
  std::stringstream file;
  fitted.save(file);
  const Model model = load(file);
  Workspace workspace(model);
  const bool is_pair = !std::holds_alternative<MultiCcaOptions>(model.options());
  for (Index at = 0; at < static_cast<Index>(views.size()); ++at) {
    const ViewModel view = model.view(at);
    const FloatRows floats = views[at].cast<float>();
    const MatrixXd by_columns = floats.cast<double>();
    const RowMatrix by_rows = by_columns;
    for (const bool predict : {false, true}) {
      if (predict && !is_pair) continue;
      const MatrixXd expected = detail::apply(
          fitted.fitted(), at, predict ? detail::Mapping::predict : detail::Mapping::transform,
          by_rows, confounds, {});
      const auto serve = [&](const InputBuffer& rows, const OutputBuffer& out) {
        if (confounds && predict) return view.predict_into(rows, codes, out, workspace);
        if (confounds) return view.transform_into(rows, codes, out, workspace);
        predict ? view.predict_into(rows, out, workspace)
                : view.transform_into(rows, out, workspace);
      };
      MatrixXd first(expected.rows(), expected.cols()), second = first;
      FloatRows third(expected.rows(), expected.cols());
      CHECK(cost_of([&] {
              serve(by_rows, first);
              serve(by_columns, second);
              serve(floats, third);
            }) == 0);
      CHECK(is_near(first, expected, 1e-10));
      if (!confounds) {
        Eigen::VectorXf alone(expected.cols());
        CHECK(cost_of([&] { serve(floats.row(1), alone); }) == 0);
        CHECK(alone == third.row(1).transpose());
      }
      CHECK(first == second);
      CHECK(third == first.cast<float>());
    }
  }
}

VectorXd naive_correlations(const MatrixXd& x, const MatrixXd& y, double negligible) {
  const auto frame = [&](const MatrixXd& view) -> MatrixXd {
    const MatrixXd centered = view.rowwise() - view.colwise().mean();
    const Eigen::JacobiSVD<MatrixXd> svd(centered, Eigen::ComputeThinU);
    return svd.matrixU().leftCols((svd.singularValues().array() > negligible).count());
  };
  VectorXd found = Eigen::JacobiSVD<MatrixXd>(frame(x).transpose() * frame(y)).singularValues();
  found.conservativeResizeLike(VectorXd::Zero(std::min(x.cols(), y.cols())));
  return found;
}

}  // namespace

#ifdef COUNTING
TEST_CASE("allocations, locks and threads are counted") {
  const Views data = linked(40, 3, 2);
  const Model model = fit(data.x, data.y, CcaOptions{});
  CHECK(cost_of([&] { model.transform(data.x); }) > 0);
  std::mutex mutex;
  CHECK(cost_of([&] { const std::lock_guard<std::mutex> lock(mutex); }) == 1);
  CHECK(cost_of([] { std::thread([] {}).join(); }) > 0);
}
#endif

TEST_CASE("linear models serve into buffers, at every width and on every instruction set") {
  for (const std::string& set : config().instruction_sets) {
    const Forcing forcing("", set);
    for (const Index p : {1, 2, 3, 7, 8, 15, 37, 70}) {
      Views data = linked(90, p, 16), fresh = linked(5, p, 16, 1);
      for (MatrixXd* x : {&data.x, &fresh.x}) x->array() += 1000;
      check_serving(fit(data.x, data.y, OrccaOptions{}), {fresh.x, fresh.y});
    }
  }
}

TEST_CASE("kernel models serve into buffers, from dense and sparse rows, with confounds") {
  Views data = linked(120, 300, 3);
  data.x = (noise(120, 300, 5).array() > 0.85).select(data.x, 0);
  data.x.col(0).array() += 3;
  data.x.row(2).setZero();
  const Eigen::SparseMatrix<double> sparse = data.x.sparseView();
  MatrixXd codes = noise(120, 2, 7);
  codes.col(0) = (1.5 + 1.5 * codes.col(0).array()).floor();
  const Data confounds = Data(codes).with_levels({{"a", "b", "c"}, {}});
  const std::vector<MatrixXd> fresh{data.x.topRows(9) * 1.1, data.y.topRows(9) * 0.9};
  for (const KernelType type : {KernelType::rbf, KernelType::linear, KernelType::poly,
                                KernelType::laplacian, KernelType::cosine}) {
    for (const Data& x : {Data(data.x), Data(sparse)}) {
      CAPTURE(static_cast<int>(type));
      OrkccaOptions options;
      options.kernel = Kernel{type};
      options.scale = type == KernelType::poly;
      check_serving(fit(x, data.y, options), fresh);
      options.max_rank = 40;
      check_serving(fit(Dataset::pair(x, data.y).with_confounds(confounds), options), fresh,
                    confounds.take_rows({0, 1, 2, 3, 4, 5, 6, 7, 8}), codes.topRows(9));
    }
  }
  OrkccaOptions given;
  given.kernel.x = Kernel{KernelType::precomputed};
  check_serving(fit(rbf_gram(data.x, {}, 0.1), data.y, given),
                {rbf_gram(fresh[0], data.x, 0.1), fresh[1]});

  MultiCcaOptions many;
  many.views.resize(3);
  many.views[1].kernel = Kernel{};
  check_serving(fit(Dataset{data.x, data.y, codes}, many), {fresh[0], fresh[1], codes.topRows(9)});

  const Model adjusted =
      fit(Dataset::pair(data.x, data.y).with_confounds(confounds), OrccaOptions{2});
  check_serving(adjusted, {data.x, data.y}, confounds, codes);
  Workspace workspace(adjusted);
  Eigen::Vector2d out;
  CHECK_THROWS_SAYING(InvalidInput, "need theirs",
                      adjusted.transform_into(data.x.row(0), out, workspace));
  CHECK_THROWS_SAYING(
      InvalidInput, "not the position",
      adjusted.view(0).transform_into(data.x.row(0), Eigen::Vector2d(3, 0), out, workspace));
}

TEST_CASE("buffers may be vectors or pointers, and bad ones are refused") {
  const Views data = linked(60, 4, 3);
  const Model model = fit(data.x, data.y, CcaOptions{2});
  Workspace workspace(model);
  VectorXd row = data.x.row(5);
  double raw[3] = {};
  Model(model).predict_into(row, {raw, 1, 3, 3}, workspace);
  CHECK(is_near(Eigen::RowVector3d::Map(raw), model.predict(row.transpose()), 1e-14));

  Eigen::Vector2f out(7, 7);
  const auto serve = [&](const InputBuffer& rows) { model.transform_into(rows, out, workspace); };
  CHECK_THROWS_SAYING(InvalidInput, "4 column(s)", serve(data.y.row(0)));
  CHECK_THROWS_SAYING(InvalidInput, "out must have 2 row(s)", serve(data.x.topRows(2)));
  row[1] = NAN;
  CHECK_THROWS_SAYING(InvalidInput, "NaN at row 0, column 1", serve(row));
  row[1] = 1e100;
  CHECK_THROWS_SAYING(InvalidInput, "overflows", serve(row));
  CHECK(out == Eigen::Vector2f(7, 7));

  const Model kernel = fit(data.x, data.y, OrkccaOptions{});
  CHECK_THROWS_SAYING(InvalidInput, "not made for", kernel.transform_into(row, out, workspace));
  workspace = Workspace(kernel);
  row[1] = HUGE_VAL;
  CHECK_THROWS_SAYING(InvalidInput, "infinity", kernel.transform_into(row, out, workspace));
}

TEST_CASE("threads share a model, each with its workspace") {
  const Views data = linked(200, 12, 5);
  const Model model = fit(data.x, data.y, OrkccaOptions{});
  std::vector<MatrixXd> found(4, MatrixXd(200, 5));
  std::vector<std::thread> threads;
  for (MatrixXd& out : found) {
    threads.emplace_back([&model, &data, own = &out] {
      Workspace workspace(model);
      model.predict_into(data.x, *own, workspace);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const MatrixXd& out : found) CHECK(is_near(out, model.predict(data.x), 1e-10));
}

TEST_CASE("signals are matched with references as by the singular values") {
  for (const auto& [p, q] : {std::pair<Index, Index>{8, 4}, {3, 10}, {1, 1}, {6, 6}}) {
    std::vector<MatrixXd> tables;
    for (unsigned at = 0; at < 11; ++at) tables.push_back(noise(80, q, at));
    tables[1] = (tables[1].array() > 0).cast<double>();
    tables[2].col(q - 1) = tables[2].col(0);
    const References references({tables.begin(), tables.end()});
    Workspace workspace(references, p);
    std::vector<MatrixXd> signals(5, noise(80, p, 50));
    signals[1].col(0) = 3 * tables[4].col(0);  // A correlation of 1.
    signals[2] = (signals[2].array() > 0.6).cast<double>() + 1e6;
    if (p > 1) signals[3].col(0).setConstant(0.1);
    // Channels less their mean are dependent, but for rounding.
    if (p > 1) signals[4].colwise() -= signals[4].rowwise().mean().eval();
    for (const MatrixXd& signal : signals) {
      const FloatRows floats = signal.cast<float>();
      MatrixXd found(11, std::min(p, q)), from_floats = found;
      CHECK(cost_of([&] {
              references.canonical_correlations_into(signal, found, workspace);
              references.canonical_correlations_into(floats, from_floats, workspace);
            }) == 0);
      for (Index at = 0; at < references.size(); ++at) {
        CHECK(distance(found.row(at).transpose(), naive_correlations(signal, tables[at], 1e-7)) <
              1e-12);
        CHECK(distance(from_floats.row(at).transpose(),
                       canonical_correlations(floats, tables[at])) < 1e-6);
      }
    }
  }
}

TEST_CASE("references refuse what CCA does") {
  const MatrixXd table = noise(6, 3, 1).replicate(4, 1);
  CHECK_THROWS_SAYING(InvalidInput, "reference 1 must have", References({table, table.topRows(5)}));
  CHECK_THROWS_SAYING(InvalidInput, "reference 0 has rank 0", References({MatrixXd::Ones(9, 2)}));
  const References references({noise(24, 3, 2), table});
  Workspace workspace(references, 3);
  MatrixXd out(2, 3), signal = noise(6, 3, 3).replicate(4, 1);
  const auto match = [&] { references.canonical_correlations_into(signal, out, workspace); };
  CHECK_THROWS_SAYING(InvalidInput, "the signal and reference 1 (3 and 3) sum to more", match());
  signal.setOnes();
  CHECK_THROWS_SAYING(InvalidInput, "rank 0", match());
  signal(3, 2) = NAN;
  CHECK_THROWS_SAYING(InvalidInput, "NaN at row 3, column 2", match());
  signal.resize(23, 3);
  CHECK_THROWS_SAYING(InvalidInput, "24 row(s)", match());
  workspace = Workspace(References({table}), 3);
  CHECK_THROWS_SAYING(InvalidInput, "not made for", match());
}
