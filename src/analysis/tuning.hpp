// Cross-validation, for those who repeat it.
#pragma once

#include "analysis/resampling.hpp"

namespace orkcca::detail {

/// Folds that hold out fewer rows have their variates pooled.
inline constexpr Index kLeastScoredRows = 3;

/// Refuses MultiCCA.
Settings tunable_settings(const Options& options, const Names& view_names);

/// The options under which features serve a whole search: for each of its widths, with its least
/// regularizations, or with all columns.
std::vector<Options> loosest_options(const Options& options, const SearchGrid& grid);
/// Those of the first of the loosest options. It also refuses candidates that are out of range.
Settings usable_settings(const Dataset& data, const Options& options, const SearchGrid& grid,
                         Workers& workers);

/// From each fold's held-out correlations: a row for each candidate, and a column for each pair.
Scores scores_of(const std::vector<Matrix>& by_fold, std::optional<Index> pairs, Index held_out);

/// The best candidate of a search, the first if they tie.
struct Choice {
  Index width = 0, candidate = 0, pairs = 0;
  double score = -HUGE_VAL;

  void consider(Index its_width, const Scores& scores);
};

/// By fewest_within_error().
Choice choose_keep(const Dataset& data, const Settings& settings, const Search& search,
                   Workers& workers);

/// The options with the candidate that a search chooses.
Options tuned(const Dataset& data, const Options& options, const Search& search, Workers& workers);

}  // namespace orkcca::detail
