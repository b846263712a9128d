#include "analysis/score.hpp"
#include "orkcca/report.hpp"

namespace orkcca {

using namespace detail;

namespace {

ViewStructure structure_of(const Fitted& fitted, Index view, const ByView<Matrix>& loadings,
                           const Matrix& correlations) {
  // A column that was constant in training has no variance to share.
  const Vector varies = (fitted.views[view].deviation.array() > 0).cast<double>();
  ViewStructure found{view, {}, to_table(correlations), {}};
  Matrix variance(correlations.rows(), correlations.cols());
  for (Index other = 0; other < variance.cols(); ++other) {
    found.loadings.push_back(to_table(loadings[other]));
    variance.col(other) =
        (varies.asDiagonal() * loadings[other].cwiseAbs2()).colwise().sum() / varies.sum();
  }
  found.variance = to_table(variance);
  return found;
}

}  // namespace

std::vector<ViewStructure> structure(const Model& model) {
  const Fitted& fitted = model.fitted();
  return collect(model.n_views(), [&](Index view) {
    return structure_of(fitted, view, fitted.views[view].loadings, fitted.views[view].correlations);
  });
}

std::vector<ViewStructure> structure(const Model& model, const Dataset& data, const Run& run) {
  Workers workers(run);
  const HeldOut held_out(model.fitted(), data, workers);
  const ByView<Matrix> variates = held_out.unit_variates(workers);
  return collect(data.size(), [&](Index i) {
    const ByView<Matrix> loadings =
        loadings_on(held_out.rows[i], variates, held_out.adjustment, workers);
    Matrix correlations(model.n_components(), data.size());
    for (Index j = 0; j < data.size(); ++j) {
      correlations.col(j) = column_dots(variates[i], variates[j]).cwiseMax(-1).cwiseMin(1);
    }
    return structure_of(model.fitted(), held_out.positions[i], loadings, correlations);
  });
}

}  // namespace orkcca
