#include "analysis/exchange.hpp"

#include <map>

#include "analysis/resampling.hpp"
#include "base/random.hpp"

namespace orkcca::detail {

Rearrangements::Rearrangements(const Dataset& data, Index confounds, const PermutationOptions& test,
                               Workers& workers)
    : rows_(data.rows()),
      count_(test.n_permutations),
      scheme_(test.exchange),
      seed_(test.random_state) {
  require(scheme_ >= Exchange::within && scheme_ <= Exchange::automatic,
          "exchange must be one of the Exchange values");
  const bool one_group = test.blocks.empty() && scheme_ != Exchange::whole;
  const std::vector<Indices> groups =
      one_group ? std::vector<Indices>(1, sequence(rows_)) : groups_of(test.blocks, rows_);
  if (scheme_ == Exchange::automatic || scheme_ == Exchange::shift) {
    const SerialDependence dependence = serial_dependence(data, groups, workers);
    if (scheme_ == Exchange::automatic)
      scheme_ = dependence.span > 0 ? Exchange::shift : Exchange::within;
    require_stationary(dependence, rows_, "pass exchange=\"within\"");
    // A shift cuts each series in two pieces, whose links then partly cancel, and parts it from the
    // confounds that it was freed of. Simulations with 3 to 40 columns a view gave the 2.
    const double cut =
        (dependence.inflation - 1) * 2 * real(count_of(groups) + confounds) / real(rows_);
    // A shuffle loses all of a dependence that was too slight to shift for.
    shortfall_ = scheme_ == Exchange::shift ? 1 + cut : dependence.inflation;
  }
  if (scheme_ == Exchange::whole) {
    std::map<std::size_t, Pool> by_size;
    for (const Indices& group : groups) by_size[group.size()].push_back(group);
    for (auto& entry : by_size) pools_.push_back(std::move(entry.second));
  } else {
    for (const Indices& group : groups) {
      pools_.emplace_back();
      for (const Index row : group) pools_.back().push_back({row});
    }
  }
  require(std::any_of(pools_.begin(), pools_.end(), [](const Pool& p) { return p.size() > 1; }),
          "these blocks allow no permutation: rearranging within groups needs a group of two rows, "
          "and exchanging whole groups needs two groups of the same size");
  if (scheme_ != Exchange::shift || pools_.size() > 1) return;
  shifts_ = Random(seed_).permutation(rows_ - 1);
  for (Index& shift : shifts_) ++shift;
  count_ = std::min(count_, rows_ - 1);
}

Indices Rearrangements::operator()(Index number) const {
  Random random(seed_, number);
  Indices order(rows_);
  for (const Pool& pool : pools_) {
    const Index size = count_of(pool);
    Indices from = scheme_ == Exchange::shift ? sequence(size) : random.permutation(size);
    if (scheme_ == Exchange::shift) {
      const Index shift = shifts_.empty() ? random.below(size) : shifts_[number];
      std::rotate(from.begin(), from.begin() + shift, from.end());
    }
    for (Index unit = 0; unit < size; ++unit) {
      for (std::size_t i = 0; i < pool[unit].size(); ++i)
        order[pool[unit][i]] = pool[from[unit]][i];
    }
  }
  return order;
}

}  // namespace orkcca::detail
