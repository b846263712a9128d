#include "fit/linear_route.hpp"

#include "features/frame_moments.hpp"
#include "fit/automatic.hpp"
#include "fit/repeated_rows.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"

namespace orkcca::detail {
namespace {

/// Variates and columns alike are held in the rows of the scatter's root.
class LinearRoute : public Features {
 public:
  LinearRoute(std::shared_ptr<const Scatter> scatter, const Settings& chosen, Workers& workers)
      : Features(chosen, Regression(scatter->size)), given_(scatter), scatter_(std::move(scatter)) {
    workers.report("linear route");
    if (!given_->is_plain()) {
      PartialScatter partial = PartialScatter::of(*given_, workers).value();
      scatter_ = std::make_shared<const Scatter>(std::move(partial.scatter));
      confounding = std::move(partial.confounding);
    }
    ByView<LinearFeatures> features(views.size());
    const bool small = scatter_->root.size() < 1000 * 1000;
    workers.views(count_of(views), small, [&](Index view) {
      const Vector deviation = scatter_->deviation(view);
      const ViewSettings& own = settings.views[view];
      // Under a penalty, what squaring has blurred matters only for counting the pairs.
      const bool needs_rank = own.regularization == 0.0 || !settings.n_components;
      features[view] = LinearFeatures(*scatter_, view, own.standardizes(deviation),
                                      needs_rank ? scatter_->resolution : 0, workers);
      views[view] = {scatter_->names[view], scatter_->mean(view), deviation, features[view].rank()};
    });
    count_ = settings.count_within(ranks());
    workers.views(count_of(views), small, [&](Index view) {
      const ViewSettings& own = settings.views[view];
      const Matrix products =
          own.regularization ? Matrix() : self_product(features[view].shape(), workers);
      views[view].regularization =
          regularization_for(own, products, products.trace(), views[view].deviation, adjustment);
    });
    moments_.emplace(settings.links, std::move(features), small, workers);
  }

  const char* route() const override { return "linear"; }
  Eigenproblem eigenproblem() const override {
    return {settings.links, &*moments_, {}, count_, settings.orthogonal};
  }

  Projection projection(Index view, const Matrix& directions, Workers& workers) const override {
    return {nullptr, views[view].mean, moments_->view(view).weights(directions, workers),
            Vector::Zero(directions.cols())};
  }

  void measure(Index view, SolvedView& solved, Workers& workers) const override {
    const LinearFeatures& features = moments_->view(view);
    solved.set_variates(
        product(features.frame(), product(features.shape(), solved.directions, workers), workers),
        adjustment.size());
  }

  Index distinct_rows(Index a, Index b, Workers& workers) const override {
    return detail::independent_rows(*scatter_, {a, b}, {views[a].rank, views[b].rank}, workers);
  }

  std::shared_ptr<const Scatter> scatter() const override { return given_; }

  Relations finish(Solution& solution, Workers& workers) && override {
    Relations relations =
        Relations::among(solution.unit_variates(), {}, adjustment.size(), workers);
    for (Index view = 0; view < count_of(views); ++view) {
      const Matrix columns = scatter_->standardized(view);
      for (const In& variates : solution.unit_variates()) {
        relations.columns[view].push_back(product(columns.transpose(), variates, workers));
      }
    }
    return relations;
  }

 private:
  Vector smoother_eigenvalues(Index view, Workers& workers) const override {
    Matrix whitened;
    moments_->view(view).penalized_factor(adjustment.total_weight() * views[view].regularization,
                                          whitened, workers);
    return squared_singular_values(whitened, workers);
  }

  std::shared_ptr<const Scatter> given_, scatter_;
  Index count_ = 0;
  std::optional<FrameMoments> moments_;
};

}  // namespace

std::unique_ptr<Features> linear_route(std::shared_ptr<const Scatter> scatter,
                                       const Settings& settings, Workers& workers) {
  return std::make_unique<LinearRoute>(std::move(scatter), settings, workers);
}

}  // namespace orkcca::detail
