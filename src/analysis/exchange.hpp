#pragma once

#include "analysis/series.hpp"
#include "orkcca/analysis.hpp"

namespace orkcca::detail {

/// The rearrangements of the rows that a design allows.
class Rearrangements {
 public:
  /// The views, freed of so many confounds, settle Exchange::automatic. `blocks` are the labels of
  /// their rows. It keeps a reference to the options.
  Rearrangements(const Dataset& data, Index confounds, const Indices& blocks,
                 const PermutationOptions& test, Workers& workers);

  Exchange scheme() const { return scheme_; }
  /// Whether rows leave their groups, which then move whole.
  bool moves_groups() const { return scheme_ == Exchange::whole || table_moves_groups_; }
  Index count() const { return count_; }
  /// The factor by which chance links vary more in the rows as they are than in rearranged ones.
  double shortfall() const { return shortfall_; }

  /// The row of a later view that each row of the first gets in rearrangement `number`.
  Indices operator()(Index number, Index view) const;

 private:
  /// Units of rows that may trade places.
  using Pool = std::vector<Indices>;

  void take_table(Index views, const Indices& blocks);
  void require_enough(Index views) const;

  Index rows_, count_;
  Exchange scheme_;
  std::uint64_t seed_;
  double shortfall_ = 1;
  std::vector<Pool> pools_;
  Indices shifts_;  ///< Of a single series: all but 0, in random order.
  const std::vector<Indices>& table_;
  bool table_moves_groups_ = false;
  ByView<Indices> table_orders_;  ///< In which each view goes through the table.
};

}  // namespace orkcca::detail
