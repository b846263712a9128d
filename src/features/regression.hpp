// The regression of views on their confounds.
#pragma once

#include "data/adjustment.hpp"
#include "data/columns.hpp"
#include "data/confounding.hpp"
#include "features/scatter.hpp"

namespace orkcca::detail {

/// All but the slopes, at the confounds' true rank. They are the scatter's last view, under scaled
/// weights. `frame` receives their coordinates in the rows of its root.
Confounding confounding_of(const Design& design, const Scatter& scatter, Matrix& frame,
                           Workers& workers);

/// The statistics of a view's columns, before and after the confounds take their part.
struct ViewColumns {
  Columns given, residual;

  /// Marks as constant the residuals that are no more than the noise of their columns. Refuses a
  /// view that has no others.
  void set_residual(Columns found, const std::string& label);
};

template <class Archive>
void fields(Archive& archive, ViewColumns& columns) {
  archive(columns.given, columns.residual);
}

struct AdjustedView {
  Data rows;  ///< Less the confounds' effect. They are worked out as they are read.
  ViewColumns columns;
};

/// The weights and the confounds of some training rows.
struct Regression {
  /// All weights are positive. The slopes are yet to be found.
  Regression(const Dataset& data, Workers& workers);
  /// For rows that are known by their sums alone.
  explicit Regression(const SampleSize& size, Confounding known = {})
      : adjustment(size), confounding(std::move(known)) {}

  /// Finds a view's slopes. Threads may adjust different views at once.
  AdjustedView adjust(Index view, const Data& rows, Workers& workers);
  /// These views under the scaled weights, and with no confounds.
  Dataset weighted(std::vector<Data> views, const Names& names = {}) const;

  Adjustment adjustment;
  Confounding confounding;
  Matrix coordinates;  ///< Of the rows' confounds.
};

/// A scatter under scaled weights, and of the residuals.
struct PartialScatter {
  /// Nothing where products would lose digits. With a root, always something.
  static std::optional<PartialScatter> of(const Scatter& given, Workers& workers);

  Scatter scatter;
  Confounding confounding;
};

}  // namespace orkcca::detail
