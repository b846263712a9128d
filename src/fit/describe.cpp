#include "fit/describe.hpp"

namespace orkcca::detail {
namespace {

/// A fit is too loose if unrelated views would correlate this much.
constexpr double kNearOne = 0.99;

constexpr double kClearSign = 1e-5;

/// +1 or -1 for each component, by rules that no order of rows or columns affects: make the
/// variates' skewness positive, or else the sum of the cubed loadings. Only if the data are so
/// symmetric that both vanish does the first column decide. A stream does not know its skewness, so
/// no route of a linear model goes by it.
Vector signs_of(const Relations& relations, Index count, bool linear) {
  const Index views = relations.views();
  return Vector::NullaryExpr(count, [&](Index j) {
    double skewness = 0, cubes = 0;
    for (Index view = 0; view < views && !linear; ++view)
      skewness += relations.skewness[view * count + j];
    if (std::abs(skewness) > kClearSign) return std::copysign(1.0, skewness);
    for (Index view = 0; view < views; ++view)
      cubes += relations.columns[view][view].col(j).array().cube().sum();
    if (std::abs(cubes) > kClearSign) return std::copysign(1.0, cubes);
    for (Index view = 0; view < views; ++view) {
      for (const double loading : relations.columns[view][view].col(j)) {
        if (std::abs(loading) > kClearSign) return std::copysign(1.0, loading);
      }
    }
    return 1.0;
  });
}

/// What each view's directions of length 1 are multiplied by, a column for each view.
Matrix scales_of(const Settings& settings, const Solution& solution) {
  const Index count = solution.roots.size(), views = settings.view_count();
  Matrix scales(count, views), deviations(count, views);
  for (Index view = 0; view < views; ++view) {
    const SolvedView& solved = solution.views[view];
    const Eigen::ArrayXd own = solved.deviations, sizes = solved.sizes;
    require((settings.is_multi() ? (own > 1e-130 || sizes == 0).all() : (own > 1e-130).all()) &&
                own.allFinite(),
            "the variates of ", settings.views[view].label,
            " are too small for double precision; rescale the view, ",
            settings.views[view].kernel ? "raise gamma" : "ask for fewer pairs",
            " or pass scale=True");
    scales.col(view) = settings.is_multi() ? solved.sizes
                       : settings.whiten   ? inverse_or_zero(solved.deviations)
                                           : Vector::Ones(count);
    deviations.col(view) = own * sizes;
  }
  if (!settings.is_multi()) return scales;
  // The views keep their proportions, and their variances average 1, but for the labels'.
  const Index unlabelled = count_unlabelled(settings.view_names);
  return (std::sqrt(real(unlabelled)) *
          inverse_or_zero(column_norms(deviations.leftCols(unlabelled).transpose())))
             .asDiagonal() *
         scales;
}

bool is_loose(const Fitted& fitted, const std::function<double(Index, Index)>& chance) {
  const auto& links = fitted.settings.links.all();
  return std::any_of(links.begin(), links.end(), [&](const Links::Link& link) {
    return link.a != link.b && fitted.views[link.a].correlations(0, link.b) >= kNearOne - 0.02 &&
           chance(link.a, link.b) >= kNearOne;
  });
}

}  // namespace

Model describe(const Settings& settings, std::unique_ptr<Features> features, Solution solution,
               Workers& workers) {
  Relations relations = std::move(*features).finish(solution, workers);
  const auto chance = [&](Index a, Index b) { return features->chance_correlation(a, b, workers); };
  return describe(settings, *features, features->views, std::move(solution), std::move(relations),
                  chance, workers);
}

Model describe(const Settings& settings, const Regression& regression,
               const ByView<ViewOutline>& outlines, Solution solution, Relations relations,
               const std::function<double(Index, Index)>& chance, Workers& workers) {
  const Index count = solution.roots.size(), views = settings.view_count();
  const bool nonnegative = settings.selection && settings.selection->nonnegative;
  const Vector signs =
      nonnegative ? Vector::Ones(count) : signs_of(relations, count, settings.linear);
  const auto between = [&](Index a, Index b) {
    return relations.variates.block(a * count, b * count, count, count);
  };
  const Matrix scales = scales_of(settings, solution);

  Fitted fitted(settings);
  fitted.size = regression.adjustment.size();
  fitted.confounding = regression.confounding;
  fitted.solver = solution.solver;
  fitted.eigenvalues = solution.roots.cwiseAbs2().cwiseMin(1);
  fitted.all_correlations = solution.all_roots.cwiseMin(1);
  fitted.selection = std::move(solution.selection);
  fitted.views.resize(views);
  for (Index view = 0; view < views; ++view) {
    FittedView& own = fitted.views[view];
    SolvedView& solved = solution.views[view];
    static_cast<ViewOutline&>(own) = outlines[view];
    if (!settings.views[view].kernel) own.scaled = settings.views[view].standardizes(own.deviation);
    own.variate_deviation = settings.whiten
                                ? Vector::Ones(count)
                                : Vector(solved.deviations.cwiseProduct(scales.col(view)));
    solved.projection.rescale(signs.cwiseProduct(scales.col(view)));
    own.to_variates = Projector(std::move(solved.projection));
    own.correlations.setOnes(count, views);
    own.loadings = std::move(relations.columns[view]);
    if (!settings.is_multi())
      own.variate_correlations = signs.asDiagonal() * between(view, view) * signs.asDiagonal();
    for (Index other = 0; other < views; ++other) {
      Matrix& loadings = own.loadings[other];
      workers.ranges(count, ceil_div(1 << 17, loadings.rows()), [&](Index first, Index size) {
        for (Index j = first; j < first + size; ++j)
          loadings.col(j) = (signs[j] * loadings.col(j)).cwiseMax(-1).cwiseMin(1);
      });
      if (other == view) continue;
      const Vector found =
          settings.is_classical()
              ? solution.roots
              : between(std::max(view, other), std::min(view, other)).diagonal().eval();
      own.correlations.col(other) =
          found.cwiseMax(settings.links.is_pair() && !nonnegative ? 0 : -1).cwiseMin(1);
    }
  }
  fitted.correlations = settings.links.mean(
      sequence(views), [&](Index a, Index b) { return fitted.views[a].correlations.col(b); });
  for (Index view = 0; view < views && !settings.is_multi(); ++view) {
    // Slopes that might overflow are worked out now, so that the fit is what fails.
    const double steepest = fitted.views[1 - view].deviation.maxCoeff() /
                            fitted.views[view].variate_deviation.minCoeff();
    if (!(steepest < 1e250)) fitted.regression(view, 1 - view);
  }
  fitted.loose = !settings.is_classical() && !settings.selection && is_loose(fitted, chance);
  return Model(std::make_shared<const Fitted>(std::move(fitted)));
}

}  // namespace orkcca::detail
