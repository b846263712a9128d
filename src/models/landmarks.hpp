#pragma once

#include "features/landmark_moments.hpp"
#include "models/nystrom_model.hpp"
#include "models/problem.hpp"

namespace orkcca::detail {

/// The passes of a landmark fit over the rows, in order.
enum class Pass { columns, sample, moments, relations, done };

/// What a pass found in some rows. Only that pass's members are set, but LandmarkFit adds the
/// columns in every pass.
struct LandmarkTally {
  Pass pass = Pass::columns;
  PerView<Columns> columns;
  PerView<Matrix> sketches;
  PerView<RowSample> samples;
  Matrix sums;

  LandmarkTally merged(const LandmarkTally& other) const;
};

/// What is known before a pass.
struct LandmarkPlan {
  OrkccaOptions options;
  Pass pass = Pass::columns;
  PerView<Columns> columns;
  PerView<Matrix> sketches;      ///< For the pass of the sample.
  PerView<Landmarks> landmarks;  ///< For the pass of the moments.
  // For the pass of the relations.
  Solution solution;
  PerView<Vector> shares;
  PerView<double> left_out;
  std::optional<Model> model;

  LandmarkTally scan(const Data& x, const Data& y, Workers& workers) const;
  LandmarkPlan next(const LandmarkTally& total, Workers& workers) const;
  /// The options' own, or the automatic one.
  PerView<double> regularization(const NystromModel& nystrom) const;
  /// From the total of the pass of the moments.
  NystromModel nystrom_model(const LandmarkTally& total, Workers& workers) const;
  LandmarkPlan with_solution(const NystromModel& nystrom, Workers& workers) const;
};

/// ORKCCA with max_rank, on rows that are all at hand.
std::unique_ptr<Problem> landmark_problem(const Data& x, const Data& y,
                                          const OrkccaOptions& options, Workers& workers);

}  // namespace orkcca::detail
