#include "analysis/exchange.hpp"

#include <map>
#include <set>

#include "analysis/resampling.hpp"
#include "base/random.hpp"

namespace orkcca::detail {

namespace {

/// With fewer, no p-value is 0.05 or less.
constexpr double kLeastDistinct = 20;

void require_distinct(double count, const char* source, const char* way_out) {
  require(count >= kLeastDistinct, source, " only ", count,
          " distinct permutations, the given order among them. That is too few for the level 0.05, "
          "which takes ",
          kLeastDistinct, "; ", way_out);
}

}  // namespace

Rearrangements::Rearrangements(const Dataset& data, Index confounds, const Indices& blocks,
                               const PermutationOptions& test, Workers& workers)
    : rows_(data.rows()),
      count_(test.n_permutations),
      scheme_(test.exchange),
      seed_(test.random_state),
      table_(test.permutations) {
  // Beside labels, the other views stay together as one.
  const Index views = data.has_labels() ? 2 : data.size();
  if (!table_.empty() || scheme_ == Exchange::given) {
    take_table(views, blocks);
    return;
  }
  require(scheme_ >= Exchange::within && scheme_ <= Exchange::automatic,
          "exchange must be one of the Exchange values");
  const bool one_group = blocks.empty() && scheme_ != Exchange::whole;
  const std::vector<Indices> groups =
      one_group ? std::vector<Indices>(1, sequence(rows_)) : groups_of(blocks, rows_);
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
  require_enough(views);
  if (scheme_ != Exchange::shift || pools_.size() > 1 || views > 2) return;
  shifts_ = Random(seed_).permutation(rows_ - 1);
  for (Index& shift : shifts_) ++shift;
  count_ = std::min(count_, rows_ - 1);
}

void Rearrangements::require_enough(Index views) const {
  double distinct = 1;
  for (const Pool& pool : pools_) {
    const Index size = count_of(pool);
    distinct *=
        scheme_ == Exchange::shift ? real(size) : std::tgamma(real(std::min<Index>(size, 20) + 1));
  }
  require(distinct > 1,
          "these blocks allow no permutation: rearranging within groups needs a group of two rows, "
          "and exchanging whole groups needs two groups of the same size");
  require_distinct(std::pow(std::round(distinct), views - 1), "this design allows",
                   scheme_ == Exchange::whole ? "groups are exchanged only with those of their "
                                                "size, so use more groups, or exchange=\"within\""
                                              : "use more rows");
}

void Rearrangements::take_table(Index views, const Indices& blocks) {
  require(scheme_ == Exchange::automatic || scheme_ == Exchange::given,
          "permutations stands in place of exchange; pass one or the other");
  const std::vector<Indices> groups = groups_of(blocks, blocks.empty() ? 0 : rows_);
  scheme_ = Exchange::given;
  count_ = count_of(table_);
  const Indices identity = sequence(rows_);
  std::set<Indices> distinct{identity};
  for (Index number = 0; number < count_; ++number) {
    Indices sorted = table_[number];
    std::sort(sorted.begin(), sorted.end());
    require(sorted == identity, "row ", number,
            " of permutations is not a permutation: it must hold each number from 0 to ", rows_ - 1,
            " once, for the rows whose weight is not 0");
    if (real(count_of(distinct)) < kLeastDistinct) distinct.insert(table_[number]);
    for (const Indices& group : groups) {
      const Index from = blocks[table_[number][group[0]]];
      table_moves_groups_ = table_moves_groups_ || from != blocks[group[0]];
      const auto is_kept = [&](Index row) { return blocks[table_[number][row]] == from; };
      require(std::all_of(group.begin(), group.end(), is_kept), "row ", number,
              " of permutations breaks up the block of sample ", group[0]);
    }
  }
  require_distinct(real(count_of(distinct)), "permutations holds", "give more");
  // Views that went through it in step would stay in line with one another.
  table_orders_ = collect(views, [&](Index view) {
    return view < 2 ? sequence(count_) : Random(seed_, view).permutation(count_);
  });
}

Indices Rearrangements::operator()(Index number, Index view) const {
  if (!table_.empty()) return table_[table_orders_[view][number]];
  Random random(seed_, number + (view - 1) * kMostRepeats);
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
