#include "fit/products_route.hpp"

#include "features/linear_features.hpp"
#include "fit/automatic.hpp"
#include "fit/linear_route.hpp"
#include "fit/repeated_rows.hpp"
#include "fit/squaring.hpp"
#include "linalg/products.hpp"
#include "linalg/triangular.hpp"
#include "solver/costs.hpp"
#include "solver/tolerances.hpp"

namespace orkcca::detail {
namespace {

bool came_in_single(const Dataset& data) {
  for (Index view = 0; view < data.size(); ++view) {
    if (epsilons_of(data[view]).minCoeff() < kSingleEpsilon) return false;
  }
  return true;
}

/// The features are the columns that vary, in their units.
class ProductsRoute : public SquaredFeatures {
 public:
  ProductsRoute(const Dataset& data, const Settings& chosen)
      : SquaredFeatures(chosen, Regression(size_of(data))), data_(data), varying_(views.size()) {}

  /// False, with the scatter left as it was, if its products do not keep the digits that count.
  bool adopt(Scatter& given, Workers& workers) {
    std::optional<PartialScatter> partial;
    if (!given.is_plain() && !(partial = PartialScatter::of(given, workers))) return false;
    const Scatter& scatter = partial ? partial->scatter : given;
    const Index count = count_of(views);
    units_.resize(scatter.anchor.size());
    to_unit_.resize(units_.size());
    ByView<Matrix> own(count);
    ByView<std::optional<SquaredRank>> found(count);
    workers.views(count, units_.size() < 1000, [&](Index view) {
      own[view] = outline(scatter, view, workers);
      if (own[view].size() > 0) found[view] = rank_of(scatter, view, own[view], workers);
      views[view].rank = found[view] ? found[view]->rank : 0;
    });
    for (Index view = 0; view < count; ++view) {
      if (!found[view]) return false;
      if (found[view]->clear == own[view].rows()) continue;
      if (!found[view]->settles_count(settings, ranks())) return false;
    }
    const auto cross = [&](Index a, Index b) {
      return scaled_products(scatter.products, varying_[a], varying_[b], units_, workers);
    };
    set_moments(std::move(own), cross, workers);
    if (blurred_) given.resolution = std::sqrt(tolerance::kPivotsRounding * given.least_pivot());
    given.compact(workers);
    scatter_ = given_ = std::make_shared<const Scatter>(std::move(given));
    if (!partial) return true;
    scatter_ = std::make_shared<const Scatter>(std::move(partial->scatter));
    confounding = std::move(partial->confounding);
    return true;
  }

  std::shared_ptr<const Scatter> scatter() const override { return given_; }

  /// Errors e in the correlations move a root by about e |a|^2, for a direction a on standardised
  /// columns. The input's own rounding u moves the variate, and so the root, by up to u |a|.
  bool can_vouch_for(const Components& found) const override {
    if (given_->rounding == kEpsilon) return true;
    for (Index view = 0; view < count_of(views); ++view) {
      const Vector lengths = take_rows<Vector>(units_.cwiseQuotient(to_unit_), varying_[view]);
      const Vector sizes = column_norms(lengths.asDiagonal() * found.directions[view].coefficients);
      if (scatter_->rounding * sizes.cwiseProduct(found.sizes[view]).maxCoeff() > kSingleEpsilon) {
        return false;
      }
    }
    return true;
  }

  void make_sure(Workers& workers) override {
    Scatter full = Scatter::squared(data_, Precision::full, workers).value();
    // What served in single precision serves in double.
    if (!adopt(full, workers)) throw std::logic_error("the cross-products have changed");
  }

  Projection projection(Index view, const Matrix& directions, Workers&) const override {
    Matrix weights = Matrix::Zero(scatter_->cols[view], directions.cols());
    const Index first = scatter_->first(view);
    for (Index j = 0; j < directions.cols(); ++j) {
      for (Index i = 0; i < directions.rows(); ++i) {
        weights(varying_[view][i] - first, j) = directions(i, j) * units_[varying_[view][i]];
      }
    }
    return {nullptr, views[view].mean, std::move(weights), Vector::Zero(directions.cols())};
  }

  void measure(Index view, SolvedView& solved, Workers& workers) const override {
    solved.set_deviations(moments_->own_times(view, solved.directions, workers), adjustment.size());
  }

  Index distinct_rows(Index a, Index b, Workers& workers) const override {
    return detail::independent_rows(*scatter_, {a, b}, {views[a].rank, views[b].rank}, workers);
  }

  Relations finish(Solution& solution, Workers& workers) && override {
    const Index count = count_of(views), width = count * count_;
    Relations relations{ByView<ByView<Matrix>>(count), zeros(width, width, workers),
                        Vector::Zero(width)};
    const auto weights = collect(count, [&](Index view) -> Matrix {
      const SolvedView& solved = solution.views[view];
      return solved.projection.weights *
             inverse_or_zero(solved.deviations * adjustment.size().unit_length()).asDiagonal();
    });
    for (Index a = 0; a < count; ++a) {
      const Index first = scatter_->first(a), cols = scatter_->cols[a];
      for (Index b = 0; b < count; ++b) {
        const auto block =
            scatter_->products.block(scatter_->first(b), first, scatter_->cols[b], cols);
        Matrix& found =
            relations.columns[a].emplace_back(product(block.transpose(), weights[b], workers));
        if (b <= a)
          add_product(1, weights[a].transpose(), found,
                      relations.variates.block(a * count_, b * count_, count_, count_), workers);
        found.array().colwise() *= to_unit_.segment(first, cols).array();
      }
    }
    mirror_lower(relations.variates, workers);
    return relations;
  }

 private:
  /// Sets all of a view's outline but its rank, and returns its features' products. They are empty
  /// if it is constant.
  Matrix outline(const Scatter& scatter, Index view, Workers& workers) {
    const ViewSettings& own = settings.views[view];
    const Vector deviation = scatter.deviation(view);
    const Index first = scatter.first(view), cols = deviation.size();
    views[view] = {scatter.names[view], scatter.mean(view), deviation};
    varying_[view] = positive_among(deviation, first);
    units_.segment(first, cols) =
        own.standardizes(deviation) ? inverse_or_zero(deviation) : Vector::Ones(cols);
    to_unit_.segment(first, cols) = inverse_or_zero(deviation * scatter.size.unit_length());
    Matrix products =
        scaled_products(scatter.products, varying_[view], varying_[view], units_, workers);
    if (products.size() == 0) return products;
    views[view].regularization =
        regularization_for(own, products, products.trace(), deviation, adjustment);
    return products;
  }

  /// Nothing unless the columns are far from dependent, or the penalty makes up for that.
  std::optional<SquaredRank> rank_of(const Scatter& scatter, Index view, const Matrix& own,
                                     Workers& workers) {
    const Indices& columns = varying_[view];
    const ViewOutline& known = views[view];
    const Vector noise = take_rows<Vector>(scatter.noise(view).cwiseQuotient(known.deviation),
                                           positive_among(known.deviation));
    const double limit = std::min(
        kSafeInflation,
        std::pow(tolerance::kVariates / tolerance::kDirectionLength / scatter.rounding, 2));
    Matrix lower = lower_products(scatter.products, columns, to_unit_, workers);
    const auto keeps_digits = [&] {
      return cholesky(lower, workers) && inflation_is_under(lower, limit, workers);
    };
    if (keeps_digits() && clear_of_noise(lower, noise, workers)) {
      return SquaredRank{own.rows(), own.rows()};
    }
    const double penalty = adjustment.total_weight() * known.regularization;
    // A direction without variance would be a free way to be orthogonal.
    if (penalty == 0 || settings.orthogonal) return {};
    if (!outweighs_rounding(penalty, own.diagonal(), scatter.rounding)) {
      const Vector penalized = (own.diagonal().array() + penalty).rsqrt();
      lower = lower_products(own, sequence(own.rows()), penalized, workers);
      lower.diagonal().setOnes();
      if (!keeps_digits()) return {};
    }
    blurred_ = true;
    const SemidefiniteFactor factor(lower_products(scatter.products, columns, to_unit_, workers),
                                    scatter.least_pivot(), own.rows(), workers);
    return SquaredRank::of(factor, scatter.least_pivot(), noise.cwiseAbs2().maxCoeff());
  }

  Dataset data_;
  std::shared_ptr<const Scatter> given_, scatter_;  ///< As it came, and as the fit takes it.
  ByView<Indices> varying_;  ///< Among the columns of all views, as are the next two.
  Vector units_, to_unit_;
  std::atomic<bool> blurred_{false};  ///< Whether some view leans on its penalty.
};

}  // namespace

std::unique_ptr<Features> products_route(const Dataset& data, const Settings& settings,
                                         bool may_use_single, Workers& workers) {
  const bool single = may_use_single && came_in_single(data) &&
                      single_precision_pays(data.rows(), column_starts(data).back());
  std::optional<Scatter> scatter;
  for (const Precision precision : {Precision::single, Precision::full}) {
    if (precision == Precision::single && !single) continue;
    scatter = Scatter::squared(data, precision, workers);
    workers.report("linear route");
    auto route = std::make_unique<ProductsRoute>(data, settings);
    if (scatter && route->adopt(*scatter, workers)) return route;
  }
  return linear_route(
      std::make_shared<const Scatter>(scatter ? std::move(*scatter).resolved(data, workers)
                                              : Scatter::of(data, workers)),
      settings, workers);
}

}  // namespace orkcca::detail
