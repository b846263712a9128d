#pragma once

#include "data/columns.hpp"

namespace orkcca::detail {

/// The median distance is taken over all pairs of up to this many rows.
inline constexpr Index kMedianRows = 2000;

/// A count-min sketch (Cormode and Muthukrishnan, 2005), which bounds how often each row occurs.
/// Those of chunks add up.
Matrix count_sketch(const Data& data, const Vector& weights, Workers& workers);

struct WeightedRows {
  Data rows = RowMatrix();
  Vector weights;  ///< How many rows each stands for.
};

/// The distinct rows with the smallest keys, each weighted by how often it occurs.
struct Draw : WeightedRows {
  RowMatrix keys;  ///< Two for each row, ascending.
};

/// The rows to draw from: all of a view's, or a chunk.
struct Population {
  const Data& rows;
  const Vector& weights;
  // Of all rows. The sketch may be empty up to kMedianRows.
  const Columns& columns;
  const Matrix& sketch;
  /// To draw residuals too: the confounds as numbers, and the rows less their effect.
  std::optional<Data> confounds = {}, residuals = {};
};

/// A seeded, uniform sample of distinct rows. It does not depend on the order of the rows or on how
/// they are chunked.
class RowSample {
 public:
  static RowSample of(const Population& from, Index size, std::uint64_t seed, Workers& workers);
  RowSample merged(const RowSample& other) const;

  /// In random order, so that its first rows are a sample too.
  const WeightedRows& uniform() const;
  /// Likewise the residuals or, with no confounds, the rows.
  const WeightedRows& residuals() const {
    return residuals_.rows.rows() > 0 ? residuals_ : uniform();
  }
  /// Rows that stand for all `total`: every frequent one, and up to kMedianRows for the rest.
  WeightedRows representative(double total) const;
  /// How often the most frequent row occurs, if that is a thousandth of all or more.
  double most_repeats() const {
    return frequent_.weights.size() > 0 ? frequent_.weights.maxCoeff() : 0;
  }

  template <class Archive>
  friend void fields(Archive& archive, RowSample& sample) {
    archive(sample.size_);
    for (Draw* draw :
         {&sample.by_shape_, &sample.by_content_, &sample.frequent_, &sample.residuals_}) {
      archive(draw->rows, draw->weights, draw->keys);
    }
  }

 private:
  Index size_ = 0;
  /// Keyed on the standardised, rounded values, and so the same in any units, after any shift, and
  /// in any order of columns that differ in their standardised range.
  Draw by_shape_;
  /// Keyed on the bits. It serves where rounding lumps rows together, as beside a huge outlier.
  Draw by_content_;
  Draw frequent_;  ///< The rows that the sketch allows to be frequent.
  /// Keyed on the bits of the rows and their confounds, which no rounding of the slopes moves.
  Draw residuals_;
};

}  // namespace orkcca::detail
