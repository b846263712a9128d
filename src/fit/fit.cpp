#include "fit/fit.hpp"

#include "fit/describe.hpp"
#include "fit/exact_route.hpp"
#include "fit/landmark_route.hpp"
#include "fit/leave_one_out.hpp"
#include "fit/linear_route.hpp"
#include "fit/products_route.hpp"
#include "fit/selection_route.hpp"
#include "fit/sparse_route.hpp"
#include "fit/wide_route.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {

Model fit(const Dataset& data, const Settings& settings, Workers& workers,
          std::shared_ptr<const Scatter>* kept) {
  std::optional<Model> model;
  with_features(data, settings, workers, [&](std::unique_ptr<Features> features) {
    Solution solution = solve(*features, workers);
    if (kept) *kept = features->scatter();
    model = describe(settings, std::move(features), std::move(solution), workers);
  });
  return *model;
}

Model fit(std::shared_ptr<const Scatter> scatter, const Settings& settings, Workers& workers) {
  settings.require_several_rows(scatter->size);
  auto features = linear_route(std::move(scatter), settings, workers);
  Solution solution = solve(*features, workers);
  return describe(settings, std::move(features), std::move(solution), workers);
}

bool is_brief(const Dataset& data, const Settings& settings) {
  const double n = real(data.rows()), cols = real(column_starts(data).back());
  return n * cols * (std::min(n, cols) + 40) + (settings.kernel_count() > 0 ? 10 * n * n * n : 0) <
         4e6;
}

void check(const Dataset& data, const Settings& settings) {
  const Dataset rows = counted(data);
  settings.require_several_rows(size_of(rows));
  if (data.has_labels()) require_usable_classes(rows[data.size() - 1]);
  for (Index view = 0; view < data.size(); ++view) {
    const ViewSettings& own = settings.views[view];
    if (own.keep) own.require_keepable(*own.keep, data[view].cols());
    if (!own.is_precomputed()) continue;
    require_square(data[view].called("the precomputed kernel " + data[view].label()));
    require(!data.confounds(),
            "confounds cannot be removed from a precomputed kernel; pass the rows");
  }
}

namespace {

std::unique_ptr<Features> linear_features(const Dataset& data, const Settings& settings, Need need,
                                          Workers& workers) {
  if (need == Need::components && suits_sparse_route(data, settings, workers)) {
    return sparse_route(data, settings, workers);
  }
  if (workers.overrides().route != "root") {
    if (suits_wide_route(data, settings)) return wide_route(data, settings, workers);
    const Indices cols = collect(data.size(), [&](Index view) { return data[view].cols(); });
    if (*std::max_element(cols.begin(), cols.end()) < data.rows()) {
      return products_route(data, settings, need == Need::components, workers);
    }
  }
  return linear_route(std::make_shared<const Scatter>(Scatter::of(data, workers)), settings,
                      workers);
}

}  // namespace

std::unique_ptr<Features> make_features(const Dataset& given, const Settings& chosen, Need need,
                                        Workers& workers) {
  check(given, chosen);
  const Settings settings = tuned_to_labels(given, chosen, workers);
  if (settings.selection)
    return selection_route(given, settings, need == Need::explicit_features, workers);
  const Dataset data = counted(given);
  if (settings.kernel_count() == 0) return linear_features(data, settings, need, workers);
  if (settings.max_rank && *settings.max_rank < data.rows()) {
    return landmark_route(data, settings, workers);
  }
  return exact_route(data, data.rows() < given.rows() ? given.counted_rows() : Indices(), settings,
                     need == Need::explicit_features, workers);
}

void with_features(const Dataset& data, const Settings& settings, Workers& workers,
                   const std::function<void(std::unique_ptr<Features>)>& use) {
  try {
    use(make_features(data, settings, Need::components, workers));
  } catch (const Stalled& stalled) {
    try {
      use(make_features(data, settings, Need::explicit_features, workers));
    } catch (const TooLarge&) {
      throw stalled;
    }
  }
}

namespace {

/// What is added to each F'F. Refuses what would force correlations of 1.
ByView<double> penalties_for(const Features& features, ByView<double> regularizations,
                             Workers& workers) {
  for (const auto& [a, b, weight] : features.settings.links.all()) {
    if (a == b || regularizations[a] > 0 || regularizations[b] > 0) continue;
    features.settings.require_unforced(
        a, b, features.ranks(), features.independent_rows(a, b, workers),
        features.confounding.rank() > 0 ? "the distinct rows less the confounds"
                                        : "the distinct rows");
  }
  for (double& value : regularizations) value *= features.adjustment.total_weight();
  return regularizations;
}

Solution express(const Features& features, Components found, Workers& workers) {
  const Index views = count_of(features.views), rows = features.adjustment.rows();
  Solution solution{found.method ? found.method : features.route(), std::move(found.roots),
                    ByView<SolvedView>(views),
                    features.settings.is_classical() ? std::move(found.all_roots) : Vector(),
                    std::move(found.selection)};
  workers.views(views, rows < 20000 && features.settings.kernel_count() > 0, [&](Index view) {
    SolvedView& solved = solution.views[view];
    auto& [coefficients, variates] = found.directions[view];
    solved.directions = std::move(coefficients);
    solved.sizes = std::move(found.sizes[view]);
    solved.projection = features.projection(view, solved.directions, workers);
    if (variates.size() > 0) return solved.set_variates(variates, features.adjustment.size());
    features.measure(view, solved, workers);
  });
  return solution;
}

void select_for_grid(const Features& features, const std::vector<ByView<double>>& grid,
                     Workers& workers, const std::function<void(Index, Solution)>& use) {
  const Eigenproblem problem = features.eigenproblem();
  const auto candidates =
      collect(count_of(grid), [&](Index number) { return columns_kept(grid[number], problem); });
  auto found = select_columns(problem, *features.settings.selection, candidates, workers);
  for (Index number = 0; number < count_of(grid); ++number) {
    const Index count = found[number].roots.size();
    if (count < problem.count) throw features.settings.rank_too_low(found[number].spent, count);
    use(number, express(features, std::move(found[number]), workers));
  }
}

}  // namespace

Solution solve(Features& features, Workers& workers) {
  Solution only;
  const Settings& settings = features.settings;
  solve_grid(features, {settings.selection ? settings.keeps() : features.regularizations()},
             workers, [&](Index, Solution solution) { only = std::move(solution); });
  return only;
}

void solve_grid(Features& features, const std::vector<ByView<double>>& grid, Workers& workers,
                const std::function<void(Index, Solution)>& use) {
  if (features.settings.selection) return select_for_grid(features, grid, workers, use);
  // The strongest penalty goes first: it is the easiest, and each solve starts from the last.
  const auto strength = [&](Index number) {
    return std::accumulate(grid[number].begin(), grid[number].end(), 1.0, std::multiplies<>());
  };
  Indices order = sequence(count_of(grid));
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return strength(a) > strength(b); });
  const auto make_solver = [&] {
    Eigenproblem problem = features.eigenproblem();
    problem.wants_all_roots = features.settings.is_classical();
    if (grid.size() > 1 && !(problem.operators.empty() && problem.products.empty())) {
      problem.least_penalties = penalties_for(features, features.regularizations(), workers);
    }
    return choose_solver(problem);
  };
  std::unique_ptr<Solver> solver = make_solver();
  for (const Index number : order) {
    const ByView<double> penalties = penalties_for(features, grid[number], workers);
    std::optional<Components> found = solver->solve(penalties, workers);
    while (!found || !features.can_vouch_for(*found)) {
      solver.reset();
      features.make_sure(workers);
      solver = make_solver();
      found = solver->solve(penalties, workers);
    }
    use(number, express(features, std::move(found).value(), workers));
  }
}

ByView<Matrix> whitening(const Features& features, Workers& workers) {
  const Whitened whitened = features.eigenproblem().moments->whiten(
      penalties_for(features, features.regularizations(), workers), workers);
  return collect(count_of(features.views), [&](Index view) -> Matrix {
    return inverse_of_lower(whitened.lower[view], workers).transpose();
  });
}

}  // namespace orkcca::detail
