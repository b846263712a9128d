// Confounds are removed again after each rearrangement, after Freedman and Lane (1983).
#include <map>

#include "analysis/exchange.hpp"
#include "analysis/retuning.hpp"
#include "analysis/step_down.hpp"
#include "base/memory.hpp"
#include "base/random.hpp"
#include "solver/tolerances.hpp"

namespace orkcca {

using namespace detail;

namespace {

/// Where shuffled rows reach this statistic, nothing is left to tell real pairs by.
constexpr double kSaturated = 0.999;

/// The rows, and what may be done with them.
struct Shuffled {
  const Adjustment& adjustment;
  const Rearrangements& rearrangements;
  const Strata* strata;  ///< For confounds.
  Index views, first_moved;

  /// The given order comes last.
  Index count() const { return rearrangements.count() + 1; }
  ByView<Indices> orders(Index number) const {
    return collect(views, [&](Index view) {
      if (view < first_moved) return Indices();
      return number + 1 < count() ? rearrangements(number, view - first_moved + 1)
                                  : sequence(adjustment.rows());
    });
  }
};

std::unique_ptr<StepDown> step_down_of(ByView<RowMatrix> whitened, const Links& links, Index count,
                                       const Shuffled& rows, Workers& workers) {
  if (rows.strata) {
    for (RowMatrix& own : whitened) rows.strata->whiten_as_freed(own, workers);
    whitened[0] = rows.strata->freed(std::move(whitened[0]), workers);
  }
  return links.is_pair()
             ? step_down_of_pair(std::move(whitened), rows.strata, count, workers)
             : step_down_of_links(std::move(whitened), rows.strata, links, count, workers);
}

/// The statistics, with a row for each order and a column for each pair.
struct Roots {
  Matrix values;
  Vector correlations;
};

Roots roots_of(const StepDown& step_down, Index pairs, const Shuffled& rows, Workers& workers) {
  require_memory(3 * real(rows.count()) * real(pairs), "the null distribution",
                 "lower n_permutations", workers);
  Roots roots{Matrix(rows.count(), pairs), step_down.correlations};
  workers.staged("permutations", rows.count(), [&](Index number) {
    roots.values.row(number) = step_down.roots(rows.orders(number), pairs, workers);
  });
  return roots;
}

void require_separate(Index pairs, const Settings& settings) {
  require(pairs == 1 || !settings.orthogonal,
          "with orthogonal=True the variates overlap, so later pairs cannot be tested on their "
          "own; test the model with orthogonal=False, or one pair");
}

void require_unsaturated(const StepDown& step_down, const Shuffled& rows, Workers& workers) {
  for (Index trial = 0; trial < 5; ++trial) {
    const auto orders = collect(rows.views, [&](Index view) {
      return Random(trial, view).permutation(rows.adjustment.rows());
    });
    if (step_down.roots(orders, 1, workers)[0] < kSaturated) return;
  }
  throw InvalidInput(
      "at this regularization even shuffled rows correlate near 1, so the test could tell nothing; "
      "raise regularization, or leave it automatic");
}

Roots plain_roots(const TestedViews& views, const Shuffled& rows, Workers& workers) {
  const Settings& settings = views.settings;
  auto [whitened, pairs] = views.features(Form::whitened, workers);
  require_separate(pairs, settings);
  const auto step_down = step_down_of(std::move(whitened), settings.links, pairs, rows, workers);
  const auto is_given = [](const ViewSettings& view) { return view.regularization.has_value(); };
  if (!settings.is_unpenalized() &&
      std::any_of(settings.views.begin(), settings.views.end(), is_given)) {
    require_unsaturated(*step_down, rows, workers);
  }
  return roots_of(*step_down, pairs, rows, workers);
}

/// A search, as each order of Y's rows repeats it.
struct Repeated {
  std::function<Choice(const Indices& order)> choose;
  /// For so many pairs under one of its choices.
  std::function<std::unique_ptr<StepDown>(const Choice&, Index pairs)> step_down;
};

/// Roots under different penalties cannot be compared. So each order's root, under the candidate
/// that it chose, is standardised by that candidate's roots in all orders, and then put on the
/// scale of the given order's candidate. That treats all orders alike, so the test stays exact.
Roots tuned_roots(const Repeated& search, const Settings& settings, const Shuffled& rows,
                  Workers& workers) {
  std::vector<Choice> choices(rows.count());
  choices.back() = search.choose(rows.orders(rows.count() - 1)[1]);
  const Index pairs = choices.back().pairs;
  require_separate(pairs, settings);
  workers.staged("tuning in each permutation", rows.count() - 1,
                 [&](Index number) { choices[number] = search.choose(rows.orders(number)[1]); });
  std::map<std::pair<Index, Index>, Indices> chosen_by;
  for (Index number = 0; number < rows.count(); ++number) {
    chosen_by[{choices[number].width, choices[number].candidate}].push_back(number);
  }
  Eigen::ArrayXXd standardized = Eigen::ArrayXXd::Zero(rows.count(), pairs);
  Eigen::ArrayXd given_mean, given_deviation;
  Roots given;
  for (const auto& [candidate, numbers] : chosen_by) {
    const Roots own = roots_of(*search.step_down(choices[numbers[0]], pairs), pairs, rows, workers);
    // The logarithm of an F ratio, which is near normal.
    const Eigen::ArrayXXd mu = own.values.array().square().max(1e-300).min(1 - kEpsilon),
                          logits = (mu / (1 - mu)).log();
    const Eigen::ArrayXd mean = logits.colwise().mean();
    const Eigen::ArrayXd deviation =
        (logits.rowwise() - mean.transpose()).square().colwise().mean().sqrt().max(1e-6);
    for (const Index number : numbers)
      standardized.row(number) = (logits.row(number) - mean.transpose()) / deviation.transpose();
    if (numbers.back() + 1 < rows.count()) continue;
    given = own;
    given_mean = mean;
    given_deviation = deviation;
  }
  given.values = (1 + (-((standardized.rowwise() * given_deviation.transpose()).rowwise() +
                         given_mean.transpose()))
                          .exp())
                     .rsqrt();
  return given;
}

Roots retuned_roots(const std::vector<TestedViews>& views, const Search& search,
                    const Shuffled& rows, Workers& workers) {
  const Settings& settings = views[0].settings;
  const Retuning retuning(views, search, rows.adjustment, rows.strata, workers);
  const auto step_down = [&](const Choice& choice, Index pairs) {
    ByView<RowMatrix> whitened = retuning.whitened(choice);
    const Index rank = std::min(whitened[0].cols(), whitened[1].cols());
    require(rank >= pairs, "some candidate leaves only ", rank,
            " pairs; ask for fewer, or search a narrower grid");
    return step_down_of(std::move(whitened), settings.links, pairs, rows, workers);
  };
  const auto choose = [&](const Indices& order) { return retuning.choose(order, workers); };
  return tuned_roots({choose, step_down}, settings, rows, workers);
}

Roots selected_roots(const TestedViews& views, const std::optional<Search>& search,
                     const Shuffled& rows, Workers& workers) {
  const auto features = make_features(views.data, views.settings, Need::explicit_features, workers);
  const auto step_down_at = [&](const ByView<double>& keeps) {
    return step_down_of_selection(*features, keeps, rows.first_moved, rows.strata, workers);
  };
  const Eigenproblem problem = features->eigenproblem();
  if (!search) return roots_of(*step_down_at(views.settings.keeps()), problem.count, rows, workers);
  Settings settings = views.settings;
  settings.selection->tolerance = tolerance::kSparseStatistic;
  const RowMatrix x = problem.selectable[0]->held;
  const Movable y(problem.selectable[1]->held, Form::plain, rows.strata, workers);
  const auto choose = [&](const Indices& order) {
    Dataset data = Dataset::pair(x, y.in_order(order, workers));
    if (rows.strata) data = data.with_confounds(rows.adjustment.confounds());
    return choose_keep(data, settings, *search, workers);
  };
  const auto step_down = [&](const Choice& choice, Index) {
    const auto& [for_x, for_y] = search->keeps[choice.candidate];
    return step_down_at({for_x, for_y});
  };
  return tuned_roots({choose, step_down}, settings, rows, workers);
}

/// The roots of a chance link whose variance is `factor` times as large. That scales mu / (1 - mu),
/// as it does an F ratio, so they stay under 1.
Vector raised(const Vector& roots, double factor) {
  return roots.array() * (factor / (1 + (factor - 1) * roots.array().square())).sqrt();
}

PermutationResult result_of(const Roots& roots, const Shuffled& rows) {
  const Index count = rows.count() - 1;
  const Vector observed = roots.values.row(count);
  Matrix null = roots.values.topRows(count);
  PermutationResult result{{},
                           {roots.correlations.begin(), roots.correlations.end()},
                           {observed.begin(), observed.end()},
                           {},
                           rows.rearrangements.scheme()};
  const double freedom = real(rows.adjustment.degrees_of_freedom());
  double pvalue = 0;
  for (Index j = 0; j < null.cols(); ++j) {
    // Each earlier pair takes a dimension from the rows as they are, but not from permuted rows.
    null.col(j) = raised(
        null.col(j), rows.rearrangements.shortfall() * freedom / std::max(freedom - real(j), 1.0));
    const Index as_large = (null.col(j).array() >= observed[j] * (1 - 1e-9)).count();
    // A pair counts only if all before it do, which controls the family-wise error.
    pvalue = std::max(pvalue, real(as_large + 1) / real(count + 1));
    result.pvalues.push_back(pvalue);
  }
  result.null_distribution = to_table(null);
  return result;
}

/// Without weights, if those that count are all alike.
Dataset unweighted(const Dataset& given) {
  const Dataset data = counted(given);
  const Vector weights = weights_of(data);
  require(
      weights.size() == 0 || weights.minCoeff() == weights.maxCoeff(),
      "rows whose sample_weight differs cannot be exchanged, so the test would not be valid. If "
      "the weights count independent records, repeat the rows; if they come from a survey, use "
      "bootstrap, or test without them and give the strata as blocks");
  return data.with_weights(Vector::Ones(data.rows()));
}

}  // namespace

PermutationResult permutation_test(const Dataset& given, const Options& options,
                                   const PermutationOptions& test, const Run& run) {
  Workers workers(run);
  require_repeats("n_permutations", test.n_permutations);
  const Dataset data = test.confounds ? given.with_confounds(*test.confounds) : given;
  const Settings settings = test.search ? usable_settings(data, options, *test.search, workers)
                                        : usable_settings(data, options, workers);
  const Regression regression(unweighted(data), workers);
  const Adjustment& adjustment = regression.adjustment;
  const Index confounds = regression.confounding.rank();
  require(confounds == 0 || adjustment.degrees_of_freedom() >= 2, "the confounds have rank ",
          confounds, ", which leaves too few of the ", adjustment.rows(), " rows to permute");
  // The t weighs related rows too unevenly for their strata.
  const Loss loss = test.blocks.empty() ? Loss::student : Loss::huber;
  std::vector<TestedViews> views;
  for (const Options& own :
       test.search ? loosest_options(options, *test.search) : std::vector{options}) {
    views.emplace_back(data, Settings(own, data.names()), regression, loss, workers);
  }
  const Indices blocks = counted_labels(test.blocks, data);
  require(blocks.empty() || test.permutations.empty() || data.confounds(),
          "permutations stands in place of blocks, which then serve only to remove confounds");
  const Rearrangements rearrangements(views[0].data, confounds, blocks, test, workers);
  std::optional<Strata> strata;
  if (confounds > 0) {
    // Without a penalty, whitening makes up for all that the residuals of unrelated rows lack.
    const bool restores = test.search || !settings.is_unpenalized() || !blocks.empty();
    strata.emplace(groups_of(blocks, adjustment.rows()),
                   blocks.empty() || rearrangements.moves_groups(), restores,
                   adjustment.confounds(), workers);
  }
  const Shuffled rows{adjustment, rearrangements, strata ? &*strata : nullptr, data.size(),
                      data.has_labels() ? data.size() - 1 : 1};
  const std::optional<Search> search = counted_search(test.search, data);
  if (settings.selection) return result_of(selected_roots(views[0], search, rows, workers), rows);
  if (search) return result_of(retuned_roots(views, *search, rows, workers), rows);
  if (!data.has_labels()) return result_of(plain_roots(views[0], rows, workers), rows);
  const auto step_down = step_down_of_labels(data, settings, adjustment, rows.strata, workers);
  return result_of(roots_of(*step_down, *settings.n_components, rows, workers), rows);
}

}  // namespace orkcca
