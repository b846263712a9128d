#include "analysis/resampling.hpp"
#include "base/random.hpp"
#include "kernels/centering.hpp"
#include "models/kernel_problem.hpp"
#include "models/nystrom_model.hpp"
#include "models/score.hpp"
#include "orkcca/analysis.hpp"

namespace orkcca {

using namespace detail;

namespace {

using Grid = std::vector<PerView<double>>;
/// For each candidate, each view's variates.
using Variates = std::vector<PerView<Matrix>>;

/// Each candidate's projections. The strongest penalty is solved first: it is the easiest, and each
/// solve starts from the last.
std::vector<PerView<Projection>> solve_grid(const PerView<Data>& train, const Options& options,
                                            const Grid& grid, Workers& workers) {
  PerView<double> least = grid[0];
  for (const auto& values : grid)
    least = {std::min(least.x, values.x), std::min(least.y, values.y)};
  const auto problem = pose(train.x, train.y, options, {least}, workers);
  Indices order = sequence(count_of(grid));
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return grid[a].x * grid[a].y > grid[b].x * grid[b].y; });
  std::vector<PerView<Projection>> projections(grid.size());
  for (const Index candidate : order) {
    Solution solution = problem->solve(grid[candidate], workers);
    for (const int view : kViews) {
      if (Settings(options).whiten)
        solution.projections[view].rescale(inverse_or_zero(solution.deviations[view]));
    }
    projections[candidate] = std::move(solution.projections);
  }
  return projections;
}

/// Calls use(candidate, variates). Candidates with the same basis go through it together.
void project_grid(const std::vector<PerView<Projection>>& projections, const PerView<Data>& rows,
                  Workers& workers, const std::function<void(Index, PerView<Matrix>)>& use) {
  const Index pairs = projections[0].x.weights.cols(), total = count_of(projections);
  const Index together = std::max<Index>(1, (Index{1} << 21) / (rows.x.rows() * pairs));
  for (Index first = 0, count = 0; first < total; first += count) {
    const auto same_basis = [&](Index other) {
      return projections[other].x.basis == projections[first].x.basis &&
             projections[other].y.basis == projections[first].y.basis;
    };
    count = 1;
    while (count < together && first + count < total && same_basis(first + count)) ++count;
    PerView<Matrix> all;
    for (const int view : kViews) {
      Projection joined = projections[first][view];
      joined.offset.resize(count * pairs);
      for (Index i = 0; i < count; ++i) {
        if (i > 0) append_columns(joined.weights, projections[first + i][view].weights);
        joined.offset.segment(i * pairs, pairs) = projections[first + i][view].offset;
      }
      all[view] = Projector(std::move(joined)).apply(rows[view], kViewName[view], workers);
    }
    for (Index i = 0; i < count; ++i) {
      use(first + i, {all.x.middleCols(i * pairs, pairs), all.y.middleCols(i * pairs, pairs)});
    }
  }
}

/// Of the columns that vary. One column in other units would carry a mean away.
double median_variance(const Columns& columns) {
  Vector sorted = columns.deviation();
  std::sort(sorted.begin(), sorted.end(), std::greater<>());
  return std::pow(sorted[(sorted.array() > 0).count() / 2], 2);
}

/// One score per candidate from the held-out variates of all folds. Each fold's signs are turned to
/// agree, on its training rows, with the fit to all rows.
Matrix pooled_scores(const Data& x, const Data& y, const Options& options, const Grid& grid,
                     const std::vector<Fold>& folds, Workers& workers) {
  Variates reference(grid.size());
  project_grid(
      solve_grid({x, y}, options, grid, workers), {x, y}, workers,
      [&](Index candidate, PerView<Matrix> found) { reference[candidate] = std::move(found); });
  const Index pairs = reference[0].x.cols();
  Indices first{0};
  for (const Fold& fold : folds) first.push_back(first.back() + count_of(fold.test));
  require(first.back() >= 3, "the folds hold out fewer than 3 rows in all");
  Variates pooled(grid.size(), Matrix::Zero(first.back(), pairs).eval());
  repeat_fits("cross-validation", count_of(folds), x, y, options, workers, [&](Index number) {
    const Fold& fold = folds[number];
    const Index train = count_of(fold.train), test = count_of(fold.test);
    Indices both = fold.train;
    both.insert(both.end(), fold.test.begin(), fold.test.end());
    const auto pool = [&](Index candidate, const PerView<Matrix>& found) {
      const Index count = std::min(pairs, found.x.cols());
      Vector agreement = Vector::Zero(count);
      for (const int view : kViews) {
        agreement +=
            paired_correlations(found[view].topLeftCorner(train, count),
                                take_rows(reference[candidate][view], fold.train).leftCols(count));
      }
      const Vector signs = agreement.unaryExpr([](double a) { return a < 0 ? -1.0 : 1.0; });
      for (const int view : kViews) {
        pooled[candidate][view].block(first[number], 0, test, count) =
            found[view].bottomLeftCorner(test, count) * signs.asDiagonal();
      }
    };
    project_grid(solve_grid(select(x, y, options, fold.train, fold.train), options, grid, workers),
                 select(x, y, options, both, fold.train), workers, pool);
  });
  Matrix scores(grid.size(), 1);
  for (Index i = 0; i < scores.rows(); ++i)
    scores(i) = paired_correlations(pooled[i].x, pooled[i].y).mean();
  return scores;
}

}  // namespace

Table cross_validate(const Data& x, const Data& y, const Options& options, const Grid& grid,
                     const std::vector<Fold>& folds, const Run& run) {
  BlasWorkers workers(run);
  require_usable(x, y, options, workers);
  require(!Settings(options).classical, "CCA has no regularization to choose; use ORCCA");
  require(!grid.empty(), "regularizations must hold at least one candidate");
  require(!folds.empty(), "cv must give at least one fold");
  for (const auto& candidate : grid) validate_regularization(options, candidate);
  bool pool = false;
  for (const Fold& fold : folds) {
    require(!fold.train.empty() && !fold.test.empty(), "each fold needs training and test rows");
    pool = pool || fold.test.size() < 3;
  }
  if (pool) return to_table(pooled_scores(x, y, options, grid, folds, workers));

  Matrix scores(grid.size(), folds.size());
  repeat_fits("cross-validation", count_of(folds), x, y, options, workers, [&](Index number) {
    const Fold& fold = folds[number];
    project_grid(solve_grid(select(x, y, options, fold.train, fold.train), options, grid, workers),
                 select(x, y, options, fold.test, fold.train), workers,
                 [&](Index candidate, const PerView<Matrix>& found) {
                   scores(candidate, number) = paired_correlations(found.x, found.y).mean();
                 });
  });
  return to_table(scores);
}

NaturalScale natural_scale(const Data& x, const Data& y, const Options& options, const Run& run) {
  BlasWorkers workers(run);
  require_usable(x, y, options, workers);
  require_several_rows(x.rows());
  const auto* kernel = std::get_if<OrkccaOptions>(&options);
  NaturalScale scale;
  for (const int view : kViews) {
    const Data& data = view == 0 ? x : y;
    const char* name = kViewName[view];
    const Columns columns = Columns::of(data, name, workers);
    require_variation(columns, name);
    if (!kernel) {
      scale.variance[view] = Settings(options).scale ? 1 : median_variance(columns);
      continue;
    }
    const ViewKernel resolved = resolve_kernel(data, view, columns, *kernel, workers);
    scale.gamma[view] = resolved.spec.gamma;
    // The trace of K / n, or of K^2 / n, from a few hundred rows.
    Indices some = Random(0).permutation(x.rows());
    some.resize(std::min<Index>(x.rows(), 400));
    const TrainingKernel among(
        resolved, read_all(select(x, y, options, some, some)[view], name, workers), name, workers);
    RowMatrix gram(among.size(), among.size());
    among.basis()->evaluate(among.prepared(), 0, gram, workers);
    const Vector means = gram.rowwise().mean();
    center_block(gram, means.data(), means.data(), means.mean());
    scale.variance[view] = kernel->penalty == Penalty::rkhs
                               ? gram.diagonal().mean()
                               : gram.cwiseAbs2().mean() * real(x.rows());
  }
  return scale;
}

}  // namespace orkcca
