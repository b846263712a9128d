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

  // Variates come adjusted and at length 1. `roots` are those of the rows' scaled weights, if any.

  /// All but `columns`.
  static Relations among(const ByView<In>& unit_variates, const Vector& roots,
                         const SampleSize& size, Workers& workers);

  /// The variates of a block of one view's rows, from row `first` on.
  using UnitVariates = std::function<Matrix(Index view, Index first, const RowMatrix& rows)>;

  /// The part that lies in these rows. `statistics` are those of all rows. Threads share the rows.
  static Relations of(const Dataset& data, const ByView<Columns>& statistics, const Vector& roots,
                      Index count, const UnitVariates& unit_variates, Workers& workers);
  /// The same for many or sparse columns, and threads share those.
  static Relations of(const Dataset& data, const ByView<Columns>& statistics, const Vector& roots,
                      const ByView<In>& unit_variates, Workers& workers);
  Relations merged(const Relations& other) const;
};

template <class Archive>
void fields(Archive& archive, Relations& relations) {
  archive(relations.columns, relations.variates, relations.skewness);
}

}  // namespace orkcca::detail
