// Kernels approximated through a sample of their rows. That takes four passes over the rows: for
// the columns' statistics, the sample, the features' moments and the relations.
#pragma once

#include "features/landmark_moments.hpp"
#include "fit/factor_route.hpp"

namespace orkcca::detail {

/// On rows that are all at hand. landmark_passes.hpp takes the steps below chunk by chunk.
std::unique_ptr<Features> landmark_route(const Dataset& data, const Settings& settings,
                                         Workers& workers);

/// What the sample needs to know of a view's repeated rows. Empty if it needs nothing.
Matrix landmark_sketch(const Data& data, const Vector& weights, const ViewSettings& view,
                       const Settings& settings, Workers& workers);
/// Refuses constant views, and more landmarks than memory allows.
void require_fit_for_landmarks(const Settings& settings, const ByView<ViewColumns>& columns,
                               bool sparse, const Workers& workers);
/// Of one view of `data`. The weights are those under which `columns` and `sketch` were found.
RowSample landmark_sample(const Dataset& data, Index view, const Vector& weights,
                          const Data& residuals, const Columns& columns, const Matrix& sketch,
                          const Settings& settings, Workers& workers);
/// Fills in the landmarks of the views that have kernels.
void choose_landmarks(const Settings& settings, const ByView<ViewColumns>& columns,
                      const ByView<RowSample>& samples, bool confounded,
                      ByView<Landmarks>& landmarks, Workers& workers);
Relations landmark_relations(const ResidualRows& rows, const ByView<ViewColumns>& columns,
                             const Solution& solution, bool coarse, Workers& workers);

class LandmarkRoute : public FactorRoute {
 public:
  /// Only finish() needs the rows.
  LandmarkRoute(const Settings& chosen, Regression by, ByView<ViewColumns> columns,
                ByView<Landmarks> landmarks, LandmarkSums sums, std::optional<ResidualRows> rows,
                Workers& workers);

  const char* route() const override { return "landmarks"; }
  void measure(Index view, SolvedView& solved, Workers& workers) const override;
  Relations finish(Solution& solution, Workers& workers) && override {
    return landmark_relations(rows_.value(), columns_, solution, coarse_, workers);
  }

 private:
  std::optional<ResidualRows> rows_;
  bool coarse_;
};

}  // namespace orkcca::detail
