#include "analysis/resampling.hpp"

#include <map>

#include "orkcca/analysis.hpp"

namespace orkcca::detail {

bool is_precomputed(const Options& options, int view) {
  const auto* kernel = std::get_if<OrkccaOptions>(&options);
  return kernel && kernel->kernel[view].type == KernelType::precomputed;
}

PerView<Data> select(const Data& x, const Data& y, const Options& options, const Indices& rows,
                     const Indices& train) {
  const auto of = [&](const Data& data, int view) {
    const Data taken = data.take_rows(rows);
    return is_precomputed(options, view) ? taken.take_columns(train) : taken;
  };
  return {of(x, 0), of(y, 1)};
}

void require_usable(const Data& x, const Data& y, const Options& options, Workers& workers) {
  validate(options);
  require_paired(x, y);
  for (const int view : kViews) {
    const Data& data = view == 0 ? x : y;
    if (is_precomputed(options, view)) {
      require_square(data, text("the precomputed kernel ", kViewName[view]).c_str());
    }
    require_finite(data, kViewName[view], workers);
  }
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

void repeat_fits(const char* stage, Index count, const Data& x, const Data& y,
                 const Options& options, Workers& workers, const std::function<void(Index)>& task) {
  const bool small = Settings(options).kernel ? x.rows() <= 2500 : x.cols() + y.cols() <= 1000;
  // With few tasks a thread would idle through the last, so those left over go in turn.
  const Index together = small ? count - count % workers.threads() : 0;
  workers.staged(stage, count, task, together);
}

}  // namespace orkcca::detail
