#include "analysis/resampler.hpp"

#include "analysis/series.hpp"

namespace orkcca::detail {
namespace {

/// A series is cut into at least this many stretches.
constexpr Index kLeastStretches = 10;

}  // namespace

Resampler::Resampler(const Dataset& data, const Indices& blocks, Workers& workers)
    : rows_(data.rows()) {
  Indices labels = blocks;
  const SerialDependence dependence =
      blocks.empty() ? serial_dependence(residuals_of(data, workers), {}, workers)
                     : SerialDependence{};
  require_stationary(dependence, rows_, "shuffle them, or give each its own label in blocks");
  if (dependence.span > 0) {
    // Carlstein's (1986) stretches, long enough to hold most of the dependence.
    const Index stretches =
        std::min(rows_, std::max(rows_ / (2 * dependence.span), kLeastStretches));
    for (Index row = 0; row < rows_; ++row) labels.push_back(row * stretches / rows_);
    block_length_ = ceil_div(rows_, stretches);
    margin_ = std::min(dependence.span / 2, block_length_ / 4);
  }
  groups_ = groups_of(labels, rows_);
}

Resampler::Draw Resampler::draw(Random& random) const {
  Draw draw;
  std::vector<bool> drawn(rows_);
  for (Index i = 0; i < groups(); ++i) {
    for (const Index row : groups_[random.below(groups())]) {
      draw.train.push_back(row);
      draw.distinct += !drawn[row];
      drawn[row] = true;
    }
  }
  for (Index row = 0; row < rows_; ++row) {
    if (!drawn[row] && !drawn[std::max<Index>(row - margin_, 0)] &&
        !drawn[std::min(row + margin_, rows_ - 1)]) {
      draw.test.push_back(row);
    }
  }
  return draw;
}

}  // namespace orkcca::detail
