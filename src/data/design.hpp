#pragma once

#include "data/input.hpp"

namespace orkcca::detail {

/// How the columns of confounds become numbers: as they are, or as an indicator for each level.
struct Design {
  Names names;
  std::vector<Names> levels;  ///< For each column; empty for one of numbers.

  /// With no confounds it is empty.
  static Design of(const std::optional<Data>& confounds);

  /// Where each column's numbers start, and last where they end.
  Indices starts() const;
  Index width() const { return starts().back(); }
  /// What messages call a column.
  std::string label(Index column) const;
  /// A name for each number, such as "age" or "site=Leeds".
  Names labels() const;

  /// With the other's levels after its own. Refuses other columns.
  Design merged(const Design& other) const;
  /// Where its numbers lie among those of a design that has all its levels.
  Indices places_in(const Design& wider) const;

  /// Refuses other columns, and a level that it lacks.
  Data expand(const Data& confounds) const;
  /// The same for one row that holds positions among its own levels, and without allocating.
  /// `mean` is as below.
  void expand_row(const Vector& given, Index row, const Vector& mean, Vector& numbers) const;
  /// Refuses a row at a level whose indicator had a mean of 0 in training.
  void require_seen(const Data& expanded, const Vector& mean) const;
};

template <class Archive>
void fields(Archive& archive, Design& design) {
  archive(design.names, design.levels);
}

}  // namespace orkcca::detail
