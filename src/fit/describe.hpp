// The one step from a solution to a fitted model: signs, scales, correlations and loadings.
#pragma once

#include "fit/fitted.hpp"

namespace orkcca::detail {

/// The solution must be the one at the features' own regularizations. They are used up. The
/// settings are the caller's, before any choice was made for them.
Model describe(const Settings& settings, std::unique_ptr<Features> features, Solution solution,
               Workers& workers);

/// The same from its parts, where the relations took a pass of their own. chance(a, b) is
/// Features::chance_correlation().
Model describe(const Settings& settings, const Regression& regression,
               const ByView<ViewOutline>& outlines, Solution solution, Relations relations,
               const std::function<double(Index, Index)>& chance, Workers& workers);

}  // namespace orkcca::detail
