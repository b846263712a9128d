#include "models/landmarks.hpp"

#include <utility>

#include "base/memory.hpp"
#include "linalg/products.hpp"
#include "linalg/triangular.hpp"
#include "models/automatic.hpp"

namespace orkcca::detail {
namespace {

/// Landmarks that add less than this share of the kernel's size are dropped: the features of other
/// rows would magnify their rounding.
constexpr double kLeastPivot = 1e-13;

Landmarks choose_landmarks(const LandmarkPlan& plan, int view, const RowSample& sample,
                           Workers& workers) {
  const OrkccaOptions& options = plan.options;
  const Columns& columns = plan.columns[view];
  const char* name = kViewName[view];
  const bool scale = Settings(options).standardizes(view, columns.deviation());
  const ViewKernel kernel =
      ViewKernel::resolve(options.kernel[view], columns, scale, sample, name, workers);
  const WeightedRows& drawn = sample.uniform();
  const Index count = std::min(*options.max_rank, drawn.rows.rows());
  const TrainingKernel among(kernel, drawn.rows.topRows(count), name, workers);
  PivotedCholesky factor(among, kLeastPivot, workers);
  while (factor.remainder() > 0) {
    workers.report("choosing landmarks", real(factor.rank()) / real(count));
    factor.grow(128, 0, workers);
  }
  const double trace = factor.centered_trace() * real(columns.rows) / real(count);
  const double regularization = options.regularization[view].value_or(
      kernel_regularization(options.penalty, trace, columns.rows));
  require_resolved(factor, kernel, columns, cutoff(options.penalty, real(count) * regularization),
                   name);
  const bool coarse = count >= 1024 && drawn.weights.head(count).sum() < real(columns.rows) / 4 &&
                      factor.smallest_pivot() > 1e-4 && factor.noise() > 1e-25 &&
                      factor.noise() < 1e5;
  NystromMap map = factor.map();
  if (coarse) {
    // The features will come from this triangle's inverse in single precision. Make that exact.
    const Eigen::MatrixXf rounded = inverse_of_lower(map.triangle, workers).cast<float>();
    map.triangle = inverse_of_lower(rounded.cast<double>(), workers);
  }
  return {std::move(map), factor.release().colwise().mean(), coarse};
}

class LandmarkProblem : public Problem {
 public:
  LandmarkProblem(const Data& x, const Data& y, const OrkccaOptions& options, Workers& workers)
      : x_(x), y_(y), options_(options) {
    plan_.options = options;
    while (plan_.pass != Pass::moments) plan_ = plan_.next(plan_.scan(x, y, workers), workers);
    nystrom_ = plan_.nystrom_model(plan_.scan(x, y, workers), workers);
  }

  Solution solve(const PerView<double>& regularization, Workers& workers) override {
    return nystrom_.solve(Settings(options_), regularization, {}, workers);
  }

  Model fit(Workers& workers) override {
    const LandmarkPlan last = plan_.with_solution(nystrom_, workers);
    return *last.next(last.scan(x_, y_, workers), workers).model;
  }

  PerView<Projection> whitening(Workers& workers) override {
    return nystrom_.whitening(plan_.regularization(nystrom_), workers);
  }

 private:
  const Data &x_, &y_;
  Options options_;
  LandmarkPlan plan_;
  NystromModel nystrom_;
};

}  // namespace

LandmarkTally LandmarkTally::merged(const LandmarkTally& other) const {
  require(pass == other.pass && sums.size() == other.sums.size(),
          "only tallies of the same pass can be merged");
  LandmarkTally both{pass, columns, {}, {}, sums + other.sums};
  for (const int view : kViews) {
    const Columns &own = columns[view], &more = other.columns[view];
    require(sketches[view].size() == other.sketches[view].size(),
            "only tallies of the same fit can be merged");
    require_columns(kViewName[view], more.count(), more.names, own.count(), own.names);
    both.columns[view].merge(more);
    both.sketches[view] = sketches[view] + other.sketches[view];
    if (pass == Pass::sample) both.samples[view] = samples[view].merged(other.samples[view]);
  }
  return both;
}

LandmarkTally LandmarkPlan::scan(const Data& x, const Data& y, Workers& workers) const {
  require(pass != Pass::done, "this landmark fit is done");
  require_paired(x, y);
  LandmarkTally tally;
  tally.pass = pass;
  for (const int view : kViews) {
    const Data& data = view == 0 ? x : y;
    const char* name = kViewName[view];
    if (pass == Pass::columns) {
      tally.columns[view] = Columns::of(data, name, workers);
      if (needs_median(options.kernel[view]))
        tally.sketches[view] = count_sketch(data, name, workers);
      continue;
    }
    require_columns(name, data.cols(), data.names(), columns[view].count(), columns[view].names);
    if (pass != Pass::sample) continue;
    tally.samples[view] =
        RowSample::of(data, name, columns[view], sketches[view],
                      std::max(*options.max_rank, kMedianRows), options.random_state, workers);
  }
  if (pass == Pass::moments) tally.sums = landmark_moments(x, y, landmarks, workers);
  if (pass == Pass::relations) {
    PerView<Projector> to_unit_variates;
    for (const int view : kViews) {
      Projection projection = solution.projections[view];
      if (landmarks[view].coarse)
        projection.basis = std::make_shared<const Basis>(projection.basis->rough());
      projection.rescale(
          inverse_or_zero(solution.deviations[view] * std::sqrt(real(columns.x.rows - 1))));
      to_unit_variates[view] = Projector(std::move(projection));
    }
    const auto variates = [&](int view, Index, const RowMatrix& rows) -> Matrix {
      return to_unit_variates[view].apply(rows, workers);
    };
    tally.sums = relate(x, y, columns, solution.roots.size(), variates, workers);
  }
  return tally;
}

LandmarkPlan LandmarkPlan::next(const LandmarkTally& total, Workers& workers) const {
  require(total.pass == pass, "this tally is from another pass");
  if (pass == Pass::moments) return with_solution(nystrom_model(total, workers), workers);
  LandmarkPlan plan;
  plan.options = options;
  plan.pass = static_cast<Pass>(static_cast<int>(pass) + 1);
  plan.columns = pass == Pass::columns ? total.columns : columns;
  if (pass == Pass::columns) {
    plan.sketches = total.sketches;
    require_several_rows(plan.columns.x.rows);
    for (const int view : kViews) require_variation(plan.columns[view], kViewName[view]);
    const double count = real(std::min(*options.max_rank, plan.columns.x.rows));
    require_memory(count * (16 * count + 4 * real(plan.columns.x.count() + plan.columns.y.count())),
                   text("a fit with max_rank=", *options.max_rank), "lower max_rank", workers);
  } else if (pass == Pass::sample) {
    workers.views(true, [&](int view) {
      plan.landmarks[view] = choose_landmarks(*this, view, total.samples[view], workers);
    });
    plan.landmarks.x.coarse = plan.landmarks.y.coarse =
        plan.landmarks.x.coarse && plan.landmarks.y.coarse;
    Settings(Options(options))
        .pairs_within({plan.landmarks.x.map.rank(), plan.landmarks.y.map.rank()});
  } else {
    Fitted fitted = outline(options, columns);
    for (const int view : kViews) {
      fitted.views[view].rank = shares[view].size();
      fitted.views[view].left_out = left_out[view];
    }
    Solution found = solution;
    found.solver = "landmarks";
    found.shares = [this] { return shares; };
    plan.model = describe(std::move(fitted), std::move(found), total.sums, workers);
  }
  return plan;
}

NystromModel LandmarkPlan::nystrom_model(const LandmarkTally& total, Workers& workers) const {
  workers.report("landmark route: solving");
  const Matrix& sums = total.sums;
  const PerView<Index> rank{landmarks.x.map.rank(), landmarks.y.map.rank()};
  const Index ones = rank.x + rank.y;
  const double n = real(columns.x.rows);
  require(sums.rows() == ones + 1, "this tally is from another fit");
  const PerView<Vector> mean{sums.row(ones).head(rank.x) / n,
                             sums.row(ones).segment(rank.x, rank.y) / n};
  const auto centered = [&](int a, int b) -> Matrix {
    Matrix block = sums.block(a * rank.x, b * rank.x, rank[a], rank[b]);
    add_product(-n, mean[a], mean[b].transpose(), block, workers);
    if (a == b) mirror_lower(block);
    return block;
  };
  NystromModel nystrom;
  nystrom.rows = columns.x.rows;
  nystrom.penalty = options.penalty;
  PerView<Matrix> own;
  for (const int view : kViews) {
    own[view] = centered(view, view);
    const Vector whole_mean = mean[view] + landmarks[view].center;
    const double captured = own[view].trace() + n * whole_mean.squaredNorm();
    nystrom.views[view] = {
        landmarks[view].map, whole_mean, {}, std::max(sums(view, ones + 1) - captured, 0.0)};
  }
  nystrom.set_moments(std::move(own), centered(1, 0).transpose(), workers);
  return nystrom;
}

PerView<double> LandmarkPlan::regularization(const NystromModel& nystrom) const {
  const auto of = [&](int view) {
    return options.regularization[view].value_or(
        kernel_regularization(options.penalty, nystrom.views[view].trace(), nystrom.rows));
  };
  return {of(0), of(1)};
}

LandmarkPlan LandmarkPlan::with_solution(const NystromModel& nystrom, Workers& workers) const {
  LandmarkPlan plan;
  plan.options = options;
  plan.pass = Pass::relations;
  plan.columns = columns;
  const Options chosen = options;
  plan.solution = nystrom.solve(Settings(chosen), regularization(nystrom), {}, workers);
  plan.shares = std::exchange(plan.solution.shares, nullptr)();
  for (const int view : kViews) {
    plan.landmarks[view].coarse = landmarks[view].coarse;
    const NystromView& kept = nystrom.views[view];
    plan.left_out[view] = kept.left_out / kept.trace();
  }
  return plan;
}

std::unique_ptr<Problem> landmark_problem(const Data& x, const Data& y,
                                          const OrkccaOptions& options, Workers& workers) {
  return std::make_unique<LandmarkProblem>(x, y, options, workers);
}

}  // namespace orkcca::detail
