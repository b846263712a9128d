#pragma once

#include "fit/fit.hpp"
#include "orkcca/analysis.hpp"

namespace orkcca::detail {

/// Refuses bad options or values before any resampling, so that errors give the true place.
Settings usable_settings(const Dataset& data, const Options& options, Workers& workers);

/// Some rows of all views. A precomputed kernel is also cut to the columns `train`.
Dataset select(const Dataset& data, const Settings& settings, const Indices& rows,
               const Indices& train);

/// The rows that count, less the effect of their confounds. They keep their weights alone.
Dataset residuals_of(const Dataset& data, Workers& workers);

/// The labels of the rows that count, or none.
Indices counted_labels(const Indices& labels, const Dataset& data);
/// A fold of these rows of the data, as positions among them. A row's copies stay together.
Fold fold_among(const Fold& fold, const Indices& rows, Index total);
/// With its folds among the rows that count.
std::optional<Search> counted_search(std::optional<Search> search, const Dataset& data);

/// Refuses a number of permutations or resamples that is out of range.
void require_repeats(const char* name, Index count);

/// The rows of each group. With no labels, each row is a group.
std::vector<Indices> groups_of(const Indices& labels, Index rows);

/// Runs `count` fits as a stage: side by side if they are small, else in turn, each on all threads.
void repeat_fits(const char* stage, Index count, const Dataset& data, const Settings& settings,
                 Workers& workers, const std::function<void(Index)>& task);

}  // namespace orkcca::detail
