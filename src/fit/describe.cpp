#include "fit/describe.hpp"

#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// A fit is too loose if unrelated views would correlate this much.
constexpr double kNearOne = 0.99;

/// +1 or -1 for a component, by rules that no order of rows or columns affects: make the variates'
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

/// The relations, block by block.
class Blocks {
 public:
  Blocks(const Relations& relations, const ByView<ViewOutline>& views)
      : relations_(relations),
        starts_(starts_of(
            collect(count_of(views), [&](Index view) { return views[view].mean.size(); }))),
        count_(relations.variates.rows() / count_of(views)) {}

  Index views() const { return count_of(starts_) - 1; }
  /// Of one view's columns with another's variates.
  auto columns(Index view, Index variates) const {
    return relations_.columns.block(starts_[view], variates * count_,
                                    starts_[view + 1] - starts_[view], count_);
  }
  auto variates(Index a, Index b) const {
    return relations_.variates.block(a * count_, b * count_, count_, count_);
  }

  /// A stream does not know its skewness, so no route of a linear model goes by it.
  Vector signs(bool linear) const {
    return Vector::NullaryExpr(count_, [&](Index j) {
      Vector loadings(starts_.back());
      double skewness = 0;
      for (Index view = 0; view < views(); ++view) {
        loadings.segment(starts_[view], starts_[view + 1] - starts_[view]) =
            columns(view, view).col(j);
        skewness += relations_.skewness[view * count_ + j];
      }
      return sign_of(linear ? 0 : skewness, loadings);
    });
  }

 private:
  const Relations& relations_;
  Indices starts_;
  Index count_;
};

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
  // The views keep their proportions, and their variances average 1.
  return (std::sqrt(real(views)) * inverse_or_zero(column_norms(deviations.transpose())))
             .asDiagonal() *
         scales;
}

/// Least squares of the other view's columns on this one's variates: in standard units, then in the
/// data's.
Projection regression(const Fitted& fitted, Index view, const Blocks& blocks, const Vector& signs,
                      Workers& workers) {
  const FittedView &own = fitted.views[view], &other = fitted.views[1 - view];
  Matrix slopes = blocks.columns(1 - view, view).transpose();
  solve_cholesky(semidefinite_cholesky(blocks.variates(view, view), workers), slopes, workers);
  slopes = signs.cwiseQuotient(own.variate_deviation).asDiagonal() * slopes *
           other.deviation.asDiagonal();
  require(slopes.allFinite(), "the scales of X and Y are too far apart; rescale them");
  return {nullptr, Vector::Zero(signs.size()), slopes, -other.mean};
}

bool is_loose(const Fitted& fitted, const std::function<double(Index, Index)>& chance) {
  const auto& links = fitted.settings.links.all();
  return std::any_of(links.begin(), links.end(), [&](const Links::Link& link) {
    return link.a != link.b && fitted.views[link.a].correlations(0, link.b) >= kNearOne - 0.02 &&
           chance(link.a, link.b) >= kNearOne;
  });
}

}  // namespace

Model describe(std::unique_ptr<Features> features, Solution solution, Workers& workers) {
  const Relations relations = std::move(*features).finish(solution, workers);
  const auto chance = [&](Index a, Index b) { return features->chance_correlation(a, b, workers); };
  return describe(features->settings, features->adjustment.rows(), features->views,
                  std::move(solution), relations, chance, workers);
}

Model describe(const Settings& settings, Index rows, const ByView<ViewOutline>& outlines,
               Solution solution, const Relations& relations,
               const std::function<double(Index, Index)>& chance, Workers& workers) {
  const Index count = solution.roots.size(), views = settings.view_count();
  const Blocks blocks(relations, outlines);
  const Vector signs = blocks.signs(settings.linear);
  const Matrix scales = scales_of(settings, solution);

  Fitted fitted(settings);
  fitted.rows = rows;
  fitted.solver = solution.solver;
  fitted.eigenvalues = solution.roots.cwiseAbs2().cwiseMin(1);
  fitted.all_correlations = solution.all_roots.cwiseMin(1);
  fitted.views.resize(views);
  for (Index view = 0; view < views; ++view) {
    FittedView& own = fitted.views[view];
    SolvedView& solved = solution.views[view];
    static_cast<ViewOutline&>(own) = outlines[view];
    own.scaled = settings.views[view].standardizes(own.deviation);
    own.variate_deviation = settings.whiten
                                ? Vector::Ones(count)
                                : Vector(solved.deviations.cwiseProduct(scales.col(view)));
    solved.projection.rescale(signs.cwiseProduct(scales.col(view)));
    own.to_variates = Projector(std::move(solved.projection));
    own.correlations.setOnes(count, views);
    for (Index other = 0; other < views; ++other) {
      own.loadings.push_back(
          (blocks.columns(view, other) * signs.asDiagonal()).cwiseMax(-1).cwiseMin(1));
      if (other == view) continue;
      const Vector found =
          settings.is_classical()
              ? solution.roots
              : blocks.variates(std::max(view, other), std::min(view, other)).diagonal().eval();
      own.correlations.col(other) = found.cwiseMax(settings.links.is_pair() ? 0 : -1).cwiseMin(1);
    }
  }
  fitted.correlations = settings.links.mean(
      sequence(views), [&](Index a, Index b) { return fitted.views[a].correlations.col(b); });
  for (Index view = 0; view < views && !settings.is_multi(); ++view) {
    fitted.views[view].to_other_view = Projector(regression(fitted, view, blocks, signs, workers));
  }
  fitted.loose = !settings.is_classical() && is_loose(fitted, chance);
  return Model(std::make_shared<const Fitted>(std::move(fitted)));
}

}  // namespace orkcca::detail
