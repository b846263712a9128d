#include "models/fitted.hpp"

#include "linalg/products.hpp"
#include "linalg/triangular.hpp"
#include "solver/chance.hpp"

namespace orkcca::detail {
namespace {

/// A fit is too loose if unrelated views would correlate this much.
constexpr double kNearOne = 0.99;

/// +1 or -1 for a pair, by rules that no order of rows or columns affects: make the variates'
/// skewness positive, or else the sum of the cubed loadings. Only if the data are so symmetric that
/// both vanish does the first column decide.
double sign_of(double skewness, const Vector& loadings) {
  constexpr double kClear = 1e-5;
  if (std::abs(skewness) > kClear) return std::copysign(1.0, skewness);
  const double cubes = loadings.array().cube().sum();
  if (std::abs(cubes) > kClear) return std::copysign(1.0, cubes);
  for (Index i = 0; i < loadings.size(); ++i) {
    if (std::abs(loadings[i]) > kClear) return std::copysign(1.0, loadings[i]);
  }
  return 1;
}

bool is_loose(const Fitted& fitted, const Solution& solution) {
  const Index rows = solution.independent_rows.value_or(fitted.rows);
  // Views of small rank cannot correlate by chance.
  return fitted.correlations[0] >= kNearOne - 0.02 &&
         2 * (fitted.views.x.rank + fitted.views.y.rank) >= rows &&
         chance_correlation(solution.shares(), rows) >= kNearOne;
}

}  // namespace

void Solution::set_variates(int view, const Matrix& variates, Index rows) {
  const Vector lengths = column_norms(variates);
  deviations[view] = lengths / std::sqrt(real(rows - 1));
  unit_variates[view] = variates * inverse_or_zero(lengths).asDiagonal();
}

Relations relate(const Data& x, const Data& y, const PerView<Columns>& columns, Index pairs,
                 const std::function<Matrix(int, Index, const RowMatrix&)>& unit_variates,
                 Workers& workers) {
  const Index cols = x.cols() + y.cols();
  const double n = real(columns.x.rows);
  const PerView<Vector> unit{inverse_or_zero(columns.x.deviation() * std::sqrt(n - 1)),
                             inverse_or_zero(columns.y.deviation() * std::sqrt(n - 1))};
  const auto add = [&](Index first, Index count, Matrix& sum) {
    workers.report("loadings", real(first) / real(x.rows()));
    PerView<RowMatrix> rows{read_rows(x, "X", first, count), read_rows(y, "Y", first, count)};
    Matrix variates(count, 2 * pairs);
    for (const int view : kViews) {
      variates.middleCols(view * pairs, pairs) = unit_variates(view, first, rows[view]);
      columns[view].center_and_scale(rows[view], unit[view]);
    }
    add_product(1, rows.x.transpose(), variates, sum.topRows(x.cols()), workers);
    add_product(1, rows.y.transpose(), variates, sum.middleRows(x.cols(), y.cols()), workers);
    add_product(1, variates.transpose(), variates, sum.middleRows(cols, 2 * pairs), workers);
    sum.bottomRows(1) += std::sqrt(n) * variates.array().cube().colwise().sum().matrix();
  };
  return sum_over(x.rows(), std::clamp<Index>(rows_per_block(cols), 192, 480), cols + 2 * pairs + 1,
                  2 * pairs, workers, add);
}

Fitted outline(const Options& options, const PerView<Columns>& columns) {
  Fitted fitted;
  fitted.options = options;
  fitted.rows = columns.x.rows;
  for (const int view : kViews) {
    fitted.views[view].names = columns[view].names;
    fitted.views[view].mean = columns[view].mean();
    fitted.views[view].deviation = columns[view].deviation();
  }
  return fitted;
}

Model describe(Fitted fitted, Solution solution, const Relations& relations, Workers& workers) {
  const Index pairs = solution.roots.size();
  const PerView<Index> cols{fitted.views.x.mean.size(), fitted.views.y.mean.size()};
  const auto columns_with = [&](int view, int variates) {
    return relations.block(view * cols.x, variates * pairs, cols[view], pairs);
  };
  const auto variates_with = [&](int view, int other) {
    return relations.block(cols.x + cols.y + view * pairs, other * pairs, pairs, pairs);
  };
  const Settings settings(fitted.options);
  Vector signs(pairs);
  for (Index j = 0; j < pairs; ++j) {
    Vector loadings(cols.x + cols.y);
    loadings << columns_with(0, 0).col(j), columns_with(1, 1).col(j);
    // A stream does not know its skewness, so no route of a linear model goes by it.
    const auto skewness = relations.bottomRows(1);
    signs[j] = sign_of(settings.linear ? 0 : skewness(0, j) + skewness(0, pairs + j), loadings);
  }
  fitted.solver = solution.solver;
  fitted.eigenvalues = solution.roots.cwiseAbs2().cwiseMin(1);
  fitted.correlations = variates_with(0, 1).diagonal().cwiseMax(0).cwiseMin(1);
  if (settings.classical) fitted.correlations = solution.roots.cwiseMin(1);

  for (const int view : kViews) {
    FittedView &own = fitted.views[view], &other = fitted.views[1 - view];
    const Vector& deviations = solution.deviations[view];
    require(deviations.minCoeff() > 1e-130 && deviations.allFinite(), "the variates of ",
            kViewName[view], " are too small for double precision; rescale the view, ",
            settings.kernel ? "raise gamma" : "ask for fewer pairs", " or pass scale=True");
    own.regularization = solution.regularization[view];
    own.scaled = settings.standardizes(view, own.deviation);
    own.variate_deviation = settings.whiten ? Vector::Ones(pairs) : deviations;
    solution.projections[view].rescale(settings.whiten ? signs.cwiseQuotient(deviations) : signs);
    own.to_variates = Projector(std::move(solution.projections[view]));
    own.loadings = (columns_with(view, view) * signs.asDiagonal()).cwiseMax(-1).cwiseMin(1);
    own.cross_loadings =
        (columns_with(view, 1 - view) * signs.asDiagonal()).cwiseMax(-1).cwiseMin(1);

    // Least squares in standard units, then in the data's.
    Matrix slopes = columns_with(1 - view, view).transpose();
    solve_cholesky(semidefinite_cholesky(variates_with(view, view), workers), slopes, workers);
    slopes = signs.cwiseQuotient(own.variate_deviation).asDiagonal() * slopes *
             other.deviation.asDiagonal();
    require(slopes.allFinite(), "the scales of X and Y are too far apart; rescale them");
    own.to_other_view = Projector({nullptr, Vector::Zero(pairs), slopes, -other.mean});
  }
  fitted.loose = !settings.classical && is_loose(fitted, solution);
  return Model(std::make_shared<const Fitted>(std::move(fitted)));
}

}  // namespace orkcca::detail
