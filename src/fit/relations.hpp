#pragma once

#include "data/columns.hpp"
#include "linalg/strided.hpp"

namespace orkcca::detail {

/// How the training variates of all views, side by side, relate to the data and to one another.
/// Those of chunks of rows add up.
struct Relations {
  /// The correlations of each view's columns, a row for each, with each view's variates.
  ByView<ByView<Matrix>> columns;
  Matrix variates;  ///< Their correlations with one another.
  Vector skewness;  ///< 0 where it is not known.

  Index views() const { return count_of(columns); }
  /// Sets `columns` from one matrix, in which each view's columns start at `starts`.
  void split(const Eigen::Ref<const Matrix>& joined, const Indices& starts);

  /// All but `columns`, from each view's variates at length 1.
  static Relations among(const ByView<In>& unit_variates, Workers& workers);

  /// The variates at length 1 of a block of one view's rows, from row `first` on.
  using UnitVariates = std::function<Matrix(Index view, Index first, const RowMatrix& rows)>;

  /// The part that lies in these rows. `statistics` are those of all rows.
  static Relations of(const Dataset& data, const ByView<Columns>& statistics, Index count,
                      const UnitVariates& unit_variates, Workers& workers);
  Relations merged(const Relations& other) const;
};

template <class Archive>
void fields(Archive& archive, Relations& relations) {
  archive(relations.columns, relations.variates, relations.skewness);
}

}  // namespace orkcca::detail
