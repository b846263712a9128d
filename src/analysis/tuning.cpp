#include "analysis/tuning.hpp"

#include "analysis/score.hpp"
#include "solver/tolerances.hpp"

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

/// Each candidate's projections, and other rows as those take them.
struct FittedGrid {
  std::vector<PerView<Projection>> projections;
  Dataset rows;
  Matrix confounds;
};

FittedGrid fit_grid(const Dataset& data, const Indices& training, const Indices& others,
                    const Settings& loosest, const Grid& grid, Workers& workers) {
  const Dataset prepared = data.prepared_on(training),
                train = select(prepared, loosest, training, training),
                other = select(prepared, loosest, others, training);
  const auto candidates =
      collect(count_of(grid), [&](Index i) { return ByView<double>{grid[i].x, grid[i].y}; });
  FittedGrid fitted{std::vector<PerView<Projection>>(grid.size()), other, {}};
  with_features(train, loosest, workers, [&](std::unique_ptr<Features> features) {
    solve_grid(*features, candidates, workers, [&](Index candidate, Solution solution) {
      for (const Index view : {0, 1}) {
        SolvedView& solved = solution.views[view];
        if (loosest.whiten) solved.projection.rescale(inverse_or_zero(solved.deviations));
        fitted.projections[candidate][view] = std::move(solved.projection);
      }
    });
    const Confounding& known = features->confounding;
    fitted.confounds =
        known.coordinates(other.confounds(), other.rows(), Confounding::Unseen::allowed, workers);
    fitted.rows = other.with_views(collect(2, [&](Index view) {
      return features->readied(view, known.residuals(view, other[view], fitted.confounds, workers),
                               workers);
    }));
  });
  return fitted;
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
        const Projection& own = projections[first + i][view];
        if (i > 0) append_columns(joined.weights, own.weights);
        if (i > 0) append_columns(joined.confounded, own.confounded);
        joined.offset.segment(i * pairs, pairs) = own.offset;
      }
      all[view] = Projector(std::move(joined)).apply(rows[view], workers, fitted.confounds);
    }
    for (Index i = 0; i < count; ++i) {
      use(first + i, {all.x.middleCols(i * pairs, pairs), all.y.middleCols(i * pairs, pairs)});
    }
  }
}

/// The held-out correlation of each candidate (a row) and pair, in one fold.
Matrix fold_correlations(const Dataset& data, const Settings& settings, const Grid& grid,
                         const Fold& fold, Workers& workers) {
  const FittedGrid fitted = fit_grid(data, fold.train, fold.test, settings, grid, workers);
  Matrix correlations(grid.size(), fitted.projections[0].x.weights.cols());
  project_grid(fitted, workers, [&](Index candidate, const PerView<Matrix>& found) {
    correlations.row(candidate) = paired_correlations(found.x, found.y, weights_of(fitted.rows));
  });
  return correlations;
}

/// The same from the held-out variates of all folds, whose test rows start at `first` in the pool.
/// Each fold's signs are turned to agree, on its training rows, with the fit to all rows.
Matrix pooled_correlations(const Dataset& data, const Settings& settings, const Grid& grid,
                           const Folds& folds, const Indices& first, Workers& workers) {
  require(first.back() >= kLeastScoredRows, "the folds hold out fewer than 3 rows in all");
  const Indices all = data.counted_rows();
  const Vector weights = or_ones(weights_of(data), data.rows());
  Vector pooled_weights(first.back());
  Variates reference(grid.size());
  project_grid(
      fit_grid(data, all, all, settings, grid, workers), workers,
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
    for (Index& row : aligning) row = std::lower_bound(all.begin(), all.end(), row) - all.begin();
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
    project_grid(fit_grid(data, fold.train, both, settings, grid, workers), workers, pool);
    // After the fit, which checks that the rows exist.
    pooled_weights.segment(first[number], test) = take_rows(weights, fold.test);
  });
  Matrix correlations(grid.size(), pairs);
  for (Index i = 0; i < correlations.rows(); ++i) {
    correlations.row(i) = paired_correlations(pooled[i].x, pooled[i].y, pooled_weights);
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

/// Rows of weight 0 leave the folds, and a fold that then holds out none is passed over.
Scores score_folds(const Dataset& data, Settings loosest, const Grid& grid, Index n_folds,
                   const Folds& given, Workers& workers) {
  if (auto& rule = loosest.selection) {
    rule->tolerance = std::max(rule->tolerance, tolerance::kSparseScore);
  }
  require(n_folds > 0, "cv must give at least one fold");
  const Indices kept = data.counted_rows();
  const auto counted_fold = [&](const Fold& whole) {
    if (count_of(kept) == data.rows()) return whole;
    Fold fold = fold_among(whole, kept, data.rows());
    for (Indices* rows : {&fold.train, &fold.test}) {
      for (Index& row : *rows) row = kept[row];
    }
    return fold;
  };
  bool pool = false;
  Indices numbers, first{0};
  for (Index number = 0; number < n_folds; ++number) {
    workers.poll();
    const Fold whole = given(number), fold = counted_fold(whole);
    require(!fold.train.empty() && !whole.test.empty(), "each fold needs training and test rows");
    if (fold.test.empty()) continue;
    pool = pool || count_of(fold.test) < kLeastScoredRows;
    numbers.push_back(number);
    first.push_back(first.back() + count_of(fold.test));
  }
  const Folds folds = [&](Index i) { return counted_fold(given(numbers[i])); };
  std::vector<Matrix> by_fold(pool || numbers.empty() ? 1 : numbers.size());
  if (pool || numbers.empty()) {
    by_fold[0] = pooled_correlations(data, loosest, grid, folds, first, workers);
  } else {
    repeat_fits("cross-validation", count_of(numbers), data, loosest, workers, [&](Index number) {
      by_fold[number] = fold_correlations(data, loosest, grid, folds(number), workers);
    });
  }
  const auto effective = static_cast<Index>(std::lround(size_of(data).effective()));
  return scores_of(by_fold, loosest.n_components, std::min(first.back(), effective));
}

}  // namespace

Settings detail::tunable_settings(const Options& options, const Names& view_names) {
  require(!std::holds_alternative<MultiCcaOptions>(options),
          "the options must be those of CCA, ORCCA, ORKCCA or SparseCCA");
  return Settings(options, view_names);
}

std::vector<Options> detail::loosest_options(const Options& options, const SearchGrid& grid) {
  const Settings given = tunable_settings(options, pair_names());
  require(!given.is_classical(), "CCA has no regularization to choose; use ORCCA");
  if (given.selection) {
    require(!grid.keeps.empty(), "keeps must hold at least one candidate");
    SparseCcaOptions all = std::get<SparseCcaOptions>(options);
    all.keep = {};
    return {all};
  }
  require(!grid.regularizations.empty(), "regularizations must hold at least one candidate");
  PerView<double> least = grid.regularizations[0];
  for (const auto& candidate : grid.regularizations) {
    for (const Index view : {0, 1}) {
      given.views[view].require_in_range(candidate[view]);
      least[view] = std::min(least[view], candidate[view]);
    }
  }
  const Options loosest = changed(options, [&](auto& chosen) { chosen.regularization = least; });
  std::vector<Options> all(std::max<std::size_t>(grid.gammas.size(), 1), loosest);
  for (std::size_t i = 0; i < grid.gammas.size(); ++i) {
    auto* kernel = std::get_if<OrkccaOptions>(&all[i]);
    require(kernel != nullptr, "only ORKCCA has gammas to choose among");
    for (const Index view : {0, 1}) kernel->kernel[view].gamma = grid.gammas[i][view];
  }
  return all;
}

Settings detail::usable_settings(const Dataset& data, const Options& options,
                                 const SearchGrid& grid, Workers& workers) {
  Settings loosest = usable_settings(data, loosest_options(options, grid)[0], workers);
  for (Index i = 0; loosest.selection && i < count_of(grid.keeps); ++i) {
    for (const Index view : {0, 1})
      loosest.views[view].require_keepable(grid.keeps[i][view], data[view].cols());
  }
  return loosest;
}

Choice detail::choose_keep(const Dataset& data, const Settings& settings, const Search& search,
                           Workers& workers) {
  const Folds folds = [&](Index number) { return search.folds[number]; };
  const Scores scores =
      score_folds(data, settings, search.keeps, count_of(search.folds), folds, workers);
  return {0, fewest_within_error(data, search.keeps, scores), scores.n_components};
}

Scores detail::scores_of(const std::vector<Matrix>& by_fold, std::optional<Index> wanted,
                         Index held_out) {
  const Index pairs = wanted ? *wanted : pairs_that_hold_up(by_fold, held_out);
  Matrix scores(by_fold[0].rows(), by_fold.size());
  for (Index i = 0; i < scores.cols(); ++i)
    scores.col(i) = by_fold[i].leftCols(pairs).rowwise().mean();
  return {to_table(scores), pairs};
}

void Choice::consider(Index its_width, const Scores& scores) {
  Index best = 0;
  const double mean = Eigen::Map<const Matrix>(scores.values.data(), scores.rows, scores.cols)
                          .rowwise()
                          .mean()
                          .maxCoeff(&best);
  if (mean > score) *this = {its_width, best, scores.n_components, mean};
}

Options detail::tuned(const Dataset& data, const Options& options, const Search& search,
                      Workers& workers) {
  const std::vector<Options> widths = loosest_options(options, search);
  if (const auto* sparse = std::get_if<SparseCcaOptions>(&options)) {
    SparseCcaOptions chosen = *sparse;
    chosen.keep = search.keeps[choose_keep(data, Settings(widths[0]), search, workers).candidate];
    return chosen;
  }
  const Folds folds = [&](Index number) { return search.folds[number]; };
  Choice best;
  for (Index width = 0; width < count_of(widths); ++width) {
    best.consider(width, score_folds(data, Settings(widths[width]), search.regularizations,
                                     count_of(search.folds), folds, workers));
  }
  return changed(widths[best.width], [&](auto& chosen) {
    chosen.regularization = search.regularizations[best.candidate];
    chosen.n_components = best.pairs;
  });
}

Index fewest_within_error(const Dataset& data, const Grid& keeps, const Scores& scores) {
  require(data.size() == 2 && !keeps.empty() && scores.rows == count_of(keeps) && scores.cols > 0,
          "the scores must have a row for each of the keeps, of two views");
  const Eigen::Map<const Matrix> by_fold(scores.values.data(), scores.rows, scores.cols);
  const Vector means = by_fold.rowwise().mean();
  Index chosen = 0;
  const double best = means.maxCoeff(&chosen), folds = real(scores.cols);
  // One score has the error of one correlation.
  const double error = scores.cols > 1 ? (by_fold.row(chosen).array() - best).matrix().norm() /
                                             std::sqrt(folds * (folds - 1))
                                       : (1 - best * best) / std::sqrt(size_of(data).effective());
  const auto rank_of = [&](Index i) {
    return std::pair(
        columns_kept(keeps[i].x, data[0].cols()) + columns_kept(keeps[i].y, data[1].cols()),
        -means[i]);
  };
  for (Index i = 0; i < means.size(); ++i) {
    if (means[i] >= best - error && rank_of(i) < rank_of(chosen)) chosen = i;
  }
  return chosen;
}

Scores cross_validate(const Dataset& data, const Options& options, const Grid& grid, Index n_folds,
                      const Folds& folds, const Run& run) {
  Workers workers(run);
  const Settings loosest = usable_settings(data, options, {grid, {}, grid}, workers);
  return score_folds(data, loosest, grid, n_folds, folds, workers);
}

Scores cross_validate(const Dataset& data, const Options& options, const Grid& grid,
                      const std::vector<Fold>& folds, const Run& run) {
  return cross_validate(
      data, options, grid, count_of(folds), [&](Index number) { return folds[number]; }, run);
}

}  // namespace orkcca
