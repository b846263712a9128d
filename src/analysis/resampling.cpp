#include "analysis/resampling.hpp"

#include <map>

namespace orkcca::detail {

Settings usable_settings(const Dataset& data, const Options& options, Workers& workers) {
  Settings settings(options, data.names());
  check(data, settings);
  const Dataset rows = counted(data);
  for (Index view = 0; view < data.size(); ++view) require_finite(rows[view], workers);
  return settings;
}

Dataset select(const Dataset& data, const Settings& settings, const Indices& rows,
               const Indices& train) {
  const Dataset taken = data.take_rows(rows);
  return taken.with_views(collect(data.size(), [&](Index view) {
    return settings.views[view].is_precomputed() ? taken[view].take_columns(train) : taken[view];
  }));
}

Dataset residuals_of(const Dataset& given, Workers& workers) {
  const Dataset data = counted(given);
  if (!data.confounds()) return data;
  Regression regression(data, workers);
  const auto of = [&](Index view) { return regression.adjust(view, data[view], workers).rows; };
  return regression.weighted(collect(data.size(), of), data.names());
}

Indices counted_labels(const Indices& labels, const Dataset& data) {
  if (labels.empty()) return {};
  require(count_of(labels) == data.rows(), "blocks has ", labels.size(), " labels for ",
          data.rows(), " rows");
  Indices kept = data.counted_rows();
  for (Index& row : kept) row = labels[row];
  return kept;
}

Fold fold_among(const Fold& fold, const Indices& rows, Index total) {
  Indices by_row = sequence(count_of(rows)), copies(total);
  std::stable_sort(by_row.begin(), by_row.end(),
                   [&](Index a, Index b) { return rows[a] < rows[b]; });
  for (const Index row : rows) ++copies[row];
  const Indices starts = starts_of(copies);
  const auto positions = [&](const Indices& wanted) {
    Indices found;
    for (const Index row : wanted) {
      require(row >= 0 && row < total, "index ", row, " is outside 0 to ", total - 1);
      found.insert(found.end(), by_row.begin() + starts[row], by_row.begin() + starts[row + 1]);
    }
    return found;
  };
  return {positions(fold.train), positions(fold.test)};
}

std::optional<Search> counted_search(std::optional<Search> search, const Dataset& data) {
  if (!search) return {};
  const Indices kept = data.counted_rows();
  for (Fold& fold : search->folds) fold = fold_among(fold, kept, data.rows());
  return search;
}

void require_repeats(const char* name, Index count) {
  require(count >= 1 && count <= kMostRepeats, name, " must be a positive integer of at most ",
          kMostRepeats, "; got ", count);
}

std::vector<Indices> groups_of(const Indices& labels, Index rows) {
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
