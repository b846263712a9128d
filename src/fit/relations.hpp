#pragma once

#include "data/columns.hpp"

namespace orkcca::detail {

/// How the training variates of all views, side by side, relate to the data and to one another.
/// Those of chunks of rows add up.
struct Relations {
  Matrix columns;   ///< Their correlations with all views' columns, a row for each column.
  Matrix variates;  ///< Their correlations with one another.
  Vector skewness;  ///< 0 where it is not known.

  /// The variates at length 1 of a block of one view's rows, from row `first` on.
  using UnitVariates = std::function<Matrix(Index view, Index first, const RowMatrix& rows)>;

  /// The part that lies in these rows. `statistics` are those of all rows.
  static Relations of(const Dataset& data, const ByView<Columns>& statistics, Index count,
                      const UnitVariates& unit_variates, Workers& workers);
  Relations merged(const Relations& other) const {
    return {columns + other.columns, variates + other.variates, skewness + other.skewness};
  }
};

template <class Archive>
void fields(Archive& archive, Relations& relations) {
  archive(relations.columns, relations.variates, relations.skewness);
}

}  // namespace orkcca::detail
