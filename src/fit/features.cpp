#include "fit/features.hpp"

#include "fit/chance.hpp"

namespace orkcca::detail {

void SolvedView::set_variates(const Matrix& variates, const SampleSize& size) {
  const Vector lengths = column_norms(variates);
  deviations = lengths / size.unit_length();
  unit_variates = variates * inverse_or_zero(lengths).asDiagonal();
}

void SolvedView::set_deviations(const Matrix& products, const SampleSize& size) {
  const Vector squares = column_dots(directions, products);
  deviations = (squares.cwiseMax(0) / (size.total() - 1)).cwiseSqrt();
}

Indices Features::ranks() const {
  return collect(count_of(views), [&](Index view) { return views[view].rank; });
}

ByView<double> Features::regularizations() const {
  return collect(count_of(views), [&](Index view) { return views[view].regularization; });
}

double Features::chance_correlation(Index a, Index b, Workers& workers) const {
  const Index rows = independent_rows(a, b, workers);
  if (2 * (views[a].rank + views[b].rank) < rows) return 0;
  PerView<Vector> eigenvalues;
  workers.views(2, views[a].rank + views[b].rank < 1000,
                [&](Index i) { eigenvalues[i] = smoother_eigenvalues(i == 0 ? a : b, workers); });
  return correlation_of_unrelated(eigenvalues.x, eigenvalues.y, rows);
}

}  // namespace orkcca::detail
