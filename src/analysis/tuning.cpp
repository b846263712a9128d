#include "analysis/resampling.hpp"
#include "analysis/score.hpp"
#include "orkcca/analysis.hpp"

namespace orkcca {

using namespace detail;

namespace {

using Grid = std::vector<PerView<double>>;
/// For each candidate, each view's variates.
using Variates = std::vector<PerView<Matrix>>;
using Folds = std::function<Fold(Index)>;

/// Enough training rows to tell whether two variates have the same sign.
constexpr Index kAligningRows = 256;
/// A pair holds up if its held-out correlation is this many standard errors over 0. Two would do
/// for one candidate and independent folds.
constexpr double kStandardErrors = 3;

/// Each candidate's projections, and the rows of `other` as those take them.
struct FittedGrid {
  std::vector<PerView<Projection>> projections;
  Dataset rows;
};

FittedGrid fit_grid(const Dataset& train, const Dataset& other, const Settings& loosest,
                    const Grid& grid, Workers& workers) {
  const auto candidates =
      collect(count_of(grid), [&](Index i) { return ByView<double>{grid[i].x, grid[i].y}; });
  std::vector<PerView<Projection>> projections(grid.size());
  const auto features = features_of(train, loosest, Need::components, workers);
  solve_grid(*features, candidates, workers, [&](Index candidate, Solution solution) {
    for (const Index view : {0, 1}) {
      SolvedView& solved = solution.views[view];
      if (loosest.whiten) solved.projection.rescale(inverse_or_zero(solved.deviations));
      projections[candidate][view] = std::move(solved.projection);
    }
  });
  return {
      std::move(projections),
      Dataset(collect(2, [&](Index view) { return features->readied(view, other[view], workers); }),
              other.names())};
}

/// Calls use(candidate, variates). Candidates with the same basis go through it together.
void project_grid(const FittedGrid& fitted, Workers& workers,
                  const std::function<void(Index, PerView<Matrix>)>& use) {
  const auto& projections = fitted.projections;
  const Dataset& rows = fitted.rows;
  const Index pairs = projections[0].x.weights.cols(), total = count_of(projections);
  const Index together = std::max<Index>(1, (Index{1} << 21) / (rows.rows() * pairs));
  for (Index first = 0, count = 0; first < total; first += count) {
    const auto same_basis = [&](Index other) {
      return projections[other].x.basis == projections[first].x.basis &&
             projections[other].y.basis == projections[first].y.basis;
    };
    count = 1;
    while (count < together && first + count < total && same_basis(first + count)) ++count;
    PerView<Matrix> all;
    for (const Index view : {0, 1}) {
      Projection joined = projections[first][view];
      joined.offset.resize(count * pairs);
      for (Index i = 0; i < count; ++i) {
        if (i > 0) append_columns(joined.weights, projections[first + i][view].weights);
        joined.offset.segment(i * pairs, pairs) = projections[first + i][view].offset;
      }
      all[view] = Projector(std::move(joined)).apply(rows[view], workers);
    }
    for (Index i = 0; i < count; ++i) {
      use(first + i, {all.x.middleCols(i * pairs, pairs), all.y.middleCols(i * pairs, pairs)});
    }
  }
}

/// The held-out correlation of each candidate (a row) and pair, in one fold.
Matrix fold_correlations(const Dataset& data, const Settings& settings, const Grid& grid,
                         const Fold& fold, Workers& workers) {
  const FittedGrid fitted =
      fit_grid(select(data, settings, fold.train, fold.train),
               select(data, settings, fold.test, fold.train), settings, grid, workers);
  Matrix correlations(grid.size(), fitted.projections[0].x.weights.cols());
  project_grid(fitted, workers, [&](Index candidate, const PerView<Matrix>& found) {
    correlations.row(candidate) = paired_correlations(found.x, found.y);
  });
  return correlations;
}

/// The same from the held-out variates of all folds, whose test rows start at `first` in the pool.
/// Each fold's signs are turned to agree, on its training rows, with the fit to all rows.
Matrix pooled_correlations(const Dataset& data, const Settings& settings, const Grid& grid,
                           const Folds& folds, const Indices& first, Workers& workers) {
  require(first.back() >= 3, "the folds hold out fewer than 3 rows in all");
  Variates reference(grid.size());
  project_grid(
      fit_grid(data, data, settings, grid, workers), workers,
      [&](Index candidate, PerView<Matrix> found) { reference[candidate] = std::move(found); });
  const Index pairs = reference[0].x.cols();
  Variates pooled(grid.size(), Matrix::Zero(first.back(), pairs).eval());
  repeat_fits("cross-validation", count_of(first) - 1, data, settings, workers, [&](Index number) {
    const Fold fold = folds(number);
    const Index train = std::min(count_of(fold.train), kAligningRows), test = count_of(fold.test);
    Indices aligning(train);
    for (Index i = 0; i < train; ++i) aligning[i] = fold.train[i * count_of(fold.train) / train];
    Indices both = aligning;
    both.insert(both.end(), fold.test.begin(), fold.test.end());
    const auto pool = [&](Index candidate, const PerView<Matrix>& found) {
      const Index count = std::min(pairs, found.x.cols());
      Vector agreement = Vector::Zero(count);
      for (const Index view : {0, 1}) {
        agreement +=
            paired_correlations(found[view].topLeftCorner(train, count),
                                take_rows(reference[candidate][view], aligning).leftCols(count));
      }
      const Vector signs = agreement.unaryExpr([](double a) { return a < 0 ? -1.0 : 1.0; });
      for (const Index view : {0, 1}) {
        pooled[candidate][view].block(first[number], 0, test, count) =
            found[view].bottomLeftCorner(test, count) * signs.asDiagonal();
      }
    };
    project_grid(fit_grid(select(data, settings, fold.train, fold.train),
                          select(data, settings, both, fold.train), settings, grid, workers),
                 workers, pool);
  });
  Matrix correlations(grid.size(), pairs);
  for (Index i = 0; i < correlations.rows(); ++i) {
    correlations.row(i) = paired_correlations(pooled[i].x, pooled[i].y);
  }
  return correlations;
}

/// How many leading pairs hold up for the candidate under which such pairs share the most variance.
/// At least 1. The standard error is that of `held_out` independent rows, or the folds' own if
/// more.
Index pairs_that_hold_up(const std::vector<Matrix>& by_fold, Index held_out) {
  const Index folds = count_of(by_fold);
  Index pairs = by_fold[0].cols(), best = 1;
  for (const Matrix& fold : by_fold) pairs = std::min(pairs, fold.cols());
  double most_shared = 0;
  for (Index candidate = 0; candidate < by_fold[0].rows(); ++candidate) {
    double shared = 0;
    for (Index j = 0; j < pairs; ++j) {
      const Eigen::ArrayXd r = Eigen::ArrayXd::NullaryExpr(
          folds, [&](Index fold) { return by_fold[fold](candidate, j); });
      const double variance = (r - r.mean()).square().mean() / real(std::max<Index>(folds - 1, 1));
      if (r.mean() < kStandardErrors * std::sqrt(std::max(variance, 1 / real(held_out)))) break;
      shared += r.mean() * r.mean();
      if (shared <= most_shared) continue;
      most_shared = shared;
      best = j + 1;
    }
  }
  return best;
}

}  // namespace

Scores cross_validate(const Data& x, const Data& y, const Options& options, const Grid& grid,
                      Index n_folds, const Folds& folds, const Run& run) {
  Workers workers(run);
  const Dataset data = Dataset::pair(x, y);
  const Settings given = usable_settings(data, options, workers);
  require(!given.is_classical(), "CCA has no regularization to choose; use ORCCA");
  require(!grid.empty(), "regularizations must hold at least one candidate");
  require(n_folds > 0, "cv must give at least one fold");
  PerView<double> least = grid[0];
  for (const auto& candidate : grid) {
    for (const Index view : {0, 1}) {
      given.views[view].require_in_range(candidate[view]);
      least[view] = std::min(least[view], candidate[view]);
    }
  }
  // Features that serve the least regularization serve them all.
  const Settings settings(changed(options, [&](auto& chosen) { chosen.regularization = least; }));
  bool pool = false;
  Indices first{0};
  for (Index number = 0; number < n_folds; ++number) {
    workers.poll();
    const Fold fold = folds(number);
    require(!fold.train.empty() && !fold.test.empty(), "each fold needs training and test rows");
    pool = pool || fold.test.size() < 3;
    first.push_back(first.back() + count_of(fold.test));
  }
  std::vector<Matrix> by_fold(pool ? 1 : n_folds);
  if (pool) {
    by_fold[0] = pooled_correlations(data, settings, grid, folds, first, workers);
  } else {
    repeat_fits("cross-validation", n_folds, data, settings, workers, [&](Index number) {
      by_fold[number] = fold_correlations(data, settings, grid, folds(number), workers);
    });
  }
  const Index pairs = settings.n_components
                          ? *settings.n_components
                          : pairs_that_hold_up(by_fold, std::min(first.back(), x.rows()));
  Matrix scores(grid.size(), by_fold.size());
  for (Index i = 0; i < scores.cols(); ++i)
    scores.col(i) = by_fold[i].leftCols(pairs).rowwise().mean();
  return {to_table(scores), pairs};
}

Scores cross_validate(const Data& x, const Data& y, const Options& options, const Grid& grid,
                      const std::vector<Fold>& folds, const Run& run) {
  return cross_validate(
      x, y, options, grid, count_of(folds), [&](Index number) { return folds[number]; }, run);
}

}  // namespace orkcca
