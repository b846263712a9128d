#pragma once

#include "features/scatter.hpp"
#include "fit/fitted.hpp"

namespace orkcca::detail {

/// `kept` receives Features::scatter().
Model fit(const Dataset& data, const Settings& settings, Workers& workers,
          std::shared_ptr<const Scatter>* kept = nullptr);
/// Linear views need no more of their rows than this. It must have a root.
Model fit(std::shared_ptr<const Scatter> scatter, const Settings& settings, Workers& workers);

/// Whether that fit is over within a few tenths of a millisecond.
bool is_brief(const Dataset& data, const Settings& settings);

// The steps, for those who need more or less than a model.

/// Refuses data that do not suit the settings.
void check(const Dataset& data, const Settings& settings);

enum class Need { components, explicit_features };

/// Checks the data, makes the choices that look at labels, and picks the route. The features keep
/// the data. They serve the settings' regularizations, and any that are larger.
std::unique_ptr<Features> make_features(const Dataset& data, const Settings& settings, Need need,
                                        Workers& workers);

/// use(features), for components. Where the iteration on sparse views stalls, it is called again
/// with explicit ones, if they fit in memory.
void with_features(const Dataset& data, const Settings& settings, Workers& workers,
                   const std::function<void(std::unique_ptr<Features>)>& use);

/// At the features' own regularizations or, in a sparse fit, keeps.
Solution solve(Features& features, Workers& workers);
/// Calls use(number, solution) for each of a grid of those, in an order of its own.
void solve_grid(Features& features, const std::vector<ByView<double>>& grid, Workers& workers,
                const std::function<void(Index, Solution)>& use);

/// For each view, the directions of all of its whitened features. Needs explicit features.
ByView<Matrix> whitening(const Features& features, Workers& workers);

}  // namespace orkcca::detail
