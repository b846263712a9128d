#pragma once

#include "analysis/resampling.hpp"
#include "base/random.hpp"

namespace orkcca::detail {

/// Draws groups of rows with replacement.
class Resampler {
 public:
  /// With no `blocks`, the views tell whether the rows are a series.
  Resampler(const Dataset& data, const Indices& blocks, Workers& workers);

  Index groups() const { return count_of(groups_); }
  Index block_length() const { return block_length_; }

  struct Draw : Fold {
    Index distinct = 0;  ///< Of the training rows.
  };
  /// The test rows are those never drawn and, in a series, not next to one that was.
  Draw draw(Random& random) const;

 private:
  Index rows_, block_length_ = 1, margin_ = 0;
  std::vector<Indices> groups_;
};

}  // namespace orkcca::detail
