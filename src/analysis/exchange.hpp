#pragma once

#include "analysis/series.hpp"
#include "orkcca/analysis.hpp"

namespace orkcca::detail {

/// The rearrangements of the rows that a design allows.
class Rearrangements {
 public:
  /// The views, freed of so many confounds, settle Exchange::automatic.
  Rearrangements(const Dataset& data, Index confounds, const PermutationOptions& test,
                 Workers& workers);

  Exchange scheme() const { return scheme_; }
  Index count() const { return count_; }
  /// The factor by which chance links vary more in the rows as they are than in rearranged ones.
  double shortfall() const { return shortfall_; }

  /// The row of Y that each row of X gets in rearrangement `number`.
  Indices operator()(Index number) const;

 private:
  /// Units of rows that may trade places.
  using Pool = std::vector<Indices>;

  Index rows_, count_;
  Exchange scheme_;
  std::uint64_t seed_;
  double shortfall_ = 1;
  std::vector<Pool> pools_;
  Indices shifts_;  ///< Of a single series: all but 0, in random order.
};

}  // namespace orkcca::detail
