#include "fit/repeated_rows.hpp"

namespace orkcca::detail {
namespace {

/// So few distinct rows, seen so often on average, are the levels of a design.
constexpr Index kMostLevels = 10, kRowsPerLevel = 10;

/// Whether the columns hold 0 and 1, and few enough ones for rows to coincide by chance.
bool has_indicators(const Scatter& scatter, Index view, Index distinct) {
  const Eigen::ArrayXd mean = scatter.mean(view);
  const Eigen::ArrayXd variance =
      scatter.deviation(view).array().square() * (1 - 1 / scatter.size.total());
  const bool binary = (variance == 0 || (variance - mean * (1 - mean)).abs() < 1e-9).all();
  // Two independent rows agree in such a column with probability 1 - 2 variance.
  return binary && (1 - 2 * variance).prod() * real(distinct * distinct) >= 1;
}

Index shared_columns(const Scatter& scatter, const PerView<Index>& views, Workers& workers) {
  const Matrix correlations = scatter.correlations(views.x, views.y, workers).cwiseAbs();
  return std::min((correlations.rowwise().maxCoeff().array() > 1 - 1e-12).count(),
                  (correlations.colwise().maxCoeff().array() > 1 - 1e-12).count());
}

}  // namespace

Index independent_rows(const Scatter& scatter, const PerView<Index>& views,
                       const PerView<Index>& ranks, Workers& workers) {
  const Index distinct = count_of(scatter.distinct.hashes);
  // Weights count as copies.
  const Index n = std::max(scatter.size.rows, static_cast<Index>(std::min(scatter.size.sum, 1e15)));
  if (distinct == 0 || distinct == n || ranks.x + ranks.y < distinct) return n;
  if (distinct <= kMostLevels && n >= kRowsPerLevel * distinct) return n;
  PerView<bool> indicators;
  for (const Index view : {0, 1}) {
    indicators[view] = has_indicators(scatter, views[view], distinct);
    if (indicators[view] && ranks[view] == distinct - 1) return n;  // It names each distinct row.
  }
  if (indicators.x && indicators.y) return n;
  return ranks.x + ranks.y - shared_columns(scatter, views, workers) < distinct ? n : distinct;
}

}  // namespace orkcca::detail
