#include "models/linear_problem.hpp"

#include "features/linear_features.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"
#include "linalg/triangular.hpp"
#include "models/automatic.hpp"
#include "models/repeated_rows.hpp"
#include "solver/pairs.hpp"

namespace orkcca::detail {
namespace {

class LinearProblem : public Problem {
 public:
  LinearProblem(std::shared_ptr<const Scatter> scatter, const Options& options, Workers& workers)
      : scatter_(std::move(scatter)), options_(options), settings_(options) {
    require_several_rows(scatter_->rows);
    workers.report("linear route");
    workers.views(is_small(), [&](int view) {
      features_[view] = LinearFeatures(
          *scatter_, view, settings_.standardizes(view, scatter_->deviation(view)), workers);
    });
    count_ = settings_.pairs_within(ranks());
    independent_rows_ = independent_rows(*scatter_, ranks(), workers);
    workers.views(is_small(),
                  [&](int view) { regularization_[view] = regularization(view, workers); });
    cosines_ = product(features_.x.frame().transpose(), features_.y.frame(), workers);
  }

  Solution solve(const PerView<double>& regularization, Workers& workers) override {
    PerView<Matrix> smoothers;
    const Whitened problem = whiten(regularization, smoothers, workers);
    const Pairs pairs = problem.solve(count_, settings_.orthogonal, workers);
    Solution solution;
    solution.solver = "linear";
    solution.regularization = regularization;
    solution.independent_rows = independent_rows_;
    solution.roots = pairs.roots;
    for (const int view : kViews) {
      const LinearFeatures& features = features_[view];
      const Matrix& directions = pairs.directions[view];
      solution.projections[view] = projection(view, directions, workers);
      solution.set_variates(
          view, product(features.frame(), product(features.shape(), directions, workers), workers),
          scatter_->rows);
    }
    solution.shares = [smoothers = std::move(smoothers), &workers] {
      return PerView<Vector>{squared_singular_values(smoothers.x, workers),
                             squared_singular_values(smoothers.y, workers)};
    };
    return solution;
  }

  Model fit(Workers& workers) override {
    Solution solution = solve(regularization_, workers);
    Fitted fitted;
    fitted.options = options_;
    fitted.rows = scatter_->rows;
    Matrix variates = solution.unit_variates.x;
    append_columns(variates, solution.unit_variates.y);
    Relations relations = Matrix::Zero(scatter_->root.cols() + 2 * count_ + 1, 2 * count_);
    for (const int view : kViews) {
      FittedView& described = fitted.views[view];
      described.names = scatter_->names[view];
      described.mean = scatter_->mean(view);
      described.deviation = scatter_->deviation(view);
      described.rank = features_[view].rank();
      relations.middleRows(scatter_->first(view), scatter_->cols[view]) =
          product(scatter_->standardized(view).transpose(), variates, workers);
    }
    relations.middleRows(scatter_->root.cols(), 2 * count_) =
        self_product(variates.transpose(), workers);
    if (settings_.classical) {
      const Index all = std::min(cosines_.rows(), cosines_.cols());
      fitted.all_correlations =
          (count_ == all ? solution.roots : squared_singular_values(cosines_, workers).cwiseSqrt())
              .cwiseMin(1);
    }
    return describe(std::move(fitted), std::move(solution), relations, workers);
  }

  PerView<Projection> whitening(Workers& workers) override {
    PerView<Matrix> smoothers;
    const Whitened problem = whiten(regularization_, smoothers, workers);
    const auto all = [&](int view) {
      return projection(view, inverse_of_lower(problem.lower[view], workers).transpose(), workers);
    };
    return {all(0), all(1)};
  }

 private:
  bool is_small() const { return scatter_->root.size() < 1000 * 1000; }

  PerView<Index> ranks() const { return {features_.x.rank(), features_.y.rank()}; }

  double regularization(int view, Workers& workers) const {
    if (settings_.regularization[view]) return *settings_.regularization[view];
    const Matrix& shape = features_[view].shape();
    const Index n = scatter_->rows;
    const double chosen =
        std::holds_alternative<OrkccaOptions>(options_)
            ? kernel_regularization(Penalty::rkhs, shape.squaredNorm(), n)
            : linear_regularization(shape, n, features_[view].varying_columns(), workers);
    require(chosen > 1e-280 && chosen < 1e280, "the variances of ", kViewName[view],
            " are beyond the range of double precision; rescale it or pass scale=True");
    return chosen;
  }

  Projection projection(int view, const Matrix& directions, Workers& workers) const {
    return {nullptr, scatter_->mean(view), features_[view].weights(directions, workers),
            Vector::Zero(directions.cols())};
  }

  /// `smoothers` receives each view's whitened features, in its frame.
  Whitened whiten(const PerView<double>& regularization, PerView<Matrix>& smoothers,
                  Workers& workers) const {
    const Index n = scatter_->rows;
    if (regularization.x == 0 && regularization.y == 0) {
      require_unforced(ranks(), independent_rows_, "the distinct rows");
    }
    Whitened problem;
    workers.views(is_small(), [&](int view) {
      problem.lower[view] = features_[view].penalized_factor(real(n) * regularization[view],
                                                             smoothers[view], workers);
    });
    problem.cross = cosines_;
    if (!smoothers.x.isIdentity(0))
      problem.cross = product(smoothers.x.transpose(), problem.cross, workers);
    if (!smoothers.y.isIdentity(0)) problem.cross = product(problem.cross, smoothers.y, workers);
    return problem;
  }

  std::shared_ptr<const Scatter> scatter_;
  const Options& options_;
  Settings settings_;
  PerView<LinearFeatures> features_;
  Index count_ = 0, independent_rows_ = 0;
  PerView<double> regularization_;
  Matrix cosines_;  ///< Between the two frames.
};

}  // namespace

std::unique_ptr<Problem> linear_problem(std::shared_ptr<const Scatter> scatter,
                                        const Options& options, Workers& workers) {
  return std::make_unique<LinearProblem>(std::move(scatter), options, workers);
}

}  // namespace orkcca::detail
