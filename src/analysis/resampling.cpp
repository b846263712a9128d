#include "analysis/resampling.hpp"

#include <map>

#include "orkcca/analysis.hpp"

namespace orkcca::detail {

Settings usable_settings(const Dataset& data, const Options& options, Workers& workers) {
  Settings settings(options, data.names());
  require(!settings.is_multi(), "the options must be those of CCA, ORCCA or ORKCCA");
  check(data, settings);
  for (Index view = 0; view < data.size(); ++view) require_finite(data[view], workers);
  return settings;
}

Dataset select(const Dataset& data, const Settings& settings, const Indices& rows,
               const Indices& train) {
  const auto of = [&](Index view) {
    const Data taken = data[view].take_rows(rows);
    return settings.views[view].is_precomputed() ? taken.take_columns(train) : taken;
  };
  return Dataset(collect(data.size(), of), data.names());
}

std::unique_ptr<Features> features_of(const Dataset& data, const Settings& settings, Need need,
                                      Workers& workers) {
  check(data, settings);
  return make_features(data, Adjustment(data.rows()), settings, need, workers);
}

void require_repeats(const char* name, Index count) {
  require(count >= 1 && count <= kMostRepeats, name, " must be a positive integer of at most ",
          kMostRepeats, "; got ", count);
}

std::vector<Indices> groups_of(const Indices& labels, Index rows) {
  require(labels.empty() || count_of(labels) == rows, "blocks has ", labels.size(), " labels for ",
          rows, " rows");
  std::map<Index, Index> numbers;
  std::vector<Indices> groups;
  for (Index i = 0; i < rows; ++i) {
    const auto [entry, is_new] =
        numbers.try_emplace(labels.empty() ? i : labels[i], count_of(groups));
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(i);
  }
  return groups;
}

void repeat_fits(const char* stage, Index count, const Dataset& data, const Settings& settings,
                 Workers& workers, const std::function<void(Index)>& task) {
  const bool small = settings.kernel_count() > 0
                         ? data.rows() <= 2500
                         : std::min(column_starts(data).back(), 2 * data.rows()) <= 1000;
  // With few tasks a thread would idle through the last, so those left over go in turn.
  const Index together = small ? count - count % workers.threads() : 0;
  workers.staged(stage, count, task, together);
}

}  // namespace orkcca::detail
