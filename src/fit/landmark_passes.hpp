// The landmark route of ORKCCA on rows that come in chunks.
#pragma once

#include "fit/fitted.hpp"
#include "fit/landmark_route.hpp"

namespace orkcca::detail {

/// The passes over the rows, in order.
enum class Pass { columns, sample, moments, relations, done };

/// What the slopes on the confounds follow from. Without confounds it is empty.
struct ConfoundSums {
  Design design;
  Scatter scatter;       ///< Of the design's numbers, as its only view.
  ByView<Matrix> cross;  ///< The centred products of each view's columns with them.
};

/// What a pass found in some rows. Beside the columns, only that pass's members are set.
struct LandmarkTally {
  Pass pass = Pass::columns;
  ByView<Columns> columns;  ///< Empty if no row has any weight.
  bool sparse = false;
  ByView<Matrix> sketches;
  ConfoundSums confounds;
  ByView<RowSample> samples;
  ByView<Columns> residuals;  ///< With the samples.
  LandmarkSums sums;
  Relations relations;

  LandmarkTally merged(const LandmarkTally& other) const;
};

/// What is known before a pass.
struct LandmarkPlan {
  OrkccaOptions options;
  Pass pass = Pass::columns;
  ByView<ViewColumns> columns;
  Confounding confounding;
  ByView<Matrix> sketches;      ///< For the pass of the sample.
  ByView<Landmarks> landmarks;  ///< For the pass of the moments.
  // For the pass of the relations.
  ByView<ViewOutline> outlines;
  Solution solution;
  double chance_correlation = 0;
  bool coarse = false;
  std::optional<Model> model;

  LandmarkTally scan(const Dataset& data, Workers& workers) const;
  /// Refuses a pass that saw other rows than the first.
  LandmarkPlan next(const LandmarkTally& total, Workers& workers) const;
};

}  // namespace orkcca::detail
