// Kernels approximated through a sample of their rows. That takes four passes over the rows: for
// the columns' statistics, the sample, the features' moments and the relations.
#pragma once

#include "features/landmark_moments.hpp"
#include "fit/factor_route.hpp"

namespace orkcca::detail {

/// On rows that are all at hand. landmark_passes.hpp takes the steps below chunk by chunk.
std::unique_ptr<Features> landmark_route(const Dataset& data, const Adjustment& adjustment,
                                         const Settings& settings, Workers& workers);

/// What the sample needs to know of a view's repeated rows. Empty if it needs nothing.
Matrix landmark_sketch(const Data& data, const ViewSettings& view, const Settings& settings,
                       Workers& workers);
/// Refuses constant views, and more landmarks than memory allows.
void require_fit_for_landmarks(const Settings& settings, const ByView<Columns>& columns,
                               const Workers& workers);
RowSample landmark_sample(const Data& data, const Columns& columns, const Matrix& sketch,
                          const Settings& settings, Workers& workers);
/// Fills in the landmarks of the views that have kernels.
void choose_landmarks(const Settings& settings, const ByView<Columns>& columns,
                      const ByView<RowSample>& samples, ByView<Landmarks>& landmarks,
                      Workers& workers);
Relations landmark_relations(const Dataset& data, const ByView<Columns>& columns,
                             const Solution& solution, bool coarse, Workers& workers);

class LandmarkRoute : public FactorRoute {
 public:
  /// Only finish() needs the rows.
  LandmarkRoute(const Settings& chosen, const Adjustment& by, ByView<Columns> columns,
                ByView<Landmarks> landmarks, LandmarkSums sums, std::optional<Dataset> rows,
                Workers& workers);

  const char* route() const override { return "landmarks"; }
  void measure(Index view, SolvedView& solved, Workers& workers) const override;
  Relations finish(Solution& solution, Workers& workers) && override {
    return landmark_relations(rows_.value(), columns_, solution, coarse_, workers);
  }

 private:
  std::optional<Dataset> rows_;
  bool coarse_;
};

}  // namespace orkcca::detail
