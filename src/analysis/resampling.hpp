#pragma once

#include "base/check.hpp"
#include "models/problem.hpp"

namespace orkcca::detail {

bool is_precomputed(const Options& options, int view);

/// Some rows of both views. A precomputed kernel is also cut to the columns `train`.
PerView<Data> select(const Data& x, const Data& y, const Options& options, const Indices& rows,
                     const Indices& train);

/// Refuses bad options or values before any resampling, so that errors give the true place.
void require_usable(const Data& x, const Data& y, const Options& options, Workers& workers);

/// Refuses a number of permutations or resamples that is out of range.
void require_repeats(const char* name, Index count);

/// The rows of each group. With no labels, each row is a group.
std::vector<Indices> groups_of(const Indices& labels, Index rows);

/// Runs `count` fits as a stage: side by side if they are small, else in turn, each on all threads.
void repeat_fits(const char* stage, Index count, const Data& x, const Data& y,
                 const Options& options, Workers& workers, const std::function<void(Index)>& task);

}  // namespace orkcca::detail
