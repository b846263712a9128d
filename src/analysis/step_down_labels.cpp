// With labels, each order of them chooses the automatic penalties anew. Roots under different
// penalties cannot be compared, so the statistic is their leave-one-out twin: the root of the
// largest share of a contrast of the labels that the views predict for left-out rows. A component
// goes by taking its contrast from the labels.
#include "analysis/step_down.hpp"
#include "base/memory.hpp"
#include "fit/fit.hpp"
#include "fit/leave_one_out.hpp"
#include "linalg/spectral.hpp"

namespace orkcca::detail {
namespace {

class LabelStepDown : public StepDown {
 public:
  LabelStepDown(const Dataset& data, const Settings& settings, const Adjustment& adjustment,
                const Strata* strata, Workers& workers) {
    correlations = fit(data, settings, workers).fitted().correlations;
    // Rows of equal weight are left out whole.
    Vector counts = Vector::Zero(data.rows());
    for (const Index row : data.counted_rows()) counts[row] = 1;
    const Dataset rows = data.with_weights(counts);
    const Index labels = data.size() - 1;
    for (Index view = 0; view < labels; ++view) {
      const double link = settings.links.weight(view, labels);
      if (link == 0) continue;
      const PrincipalFeatures principal(rows, settings, view, workers);
      require_memory(3 * real(data.rows()) * real(principal.squares().size()),
                     "a permutation test on these features", "set or lower max_rank", workers);
      Predictor& own = views_.emplace_back(
          Predictor{RidgePath(principal.squares(), settings.views[view], adjustment),
                    link * link,
                    principal.rows(workers),
                    {}});
      own.inflation = own.path.inflation(own.features, 0, workers);
    }
    unaided_ = inflation_of(Vector::Zero(adjustment.rows()), 0, adjustment);
    const Matrix basis = label_basis(rows, settings, workers);
    const Matrix contrasts =
        symmetric_eigen(predicted(basis, workers), basis.cols(), workers).vectors;
    labels_.emplace(product(basis, contrasts, workers), Form::whitened, strata, workers);
  }

  Vector roots(const ByView<Indices>& orders, Index count, Workers& workers) const override {
    const Matrix labels = labels_->in_order(orders.back(), workers);
    return Vector::NullaryExpr(count, [&](Index j) {
      if (j >= labels.cols()) return 0.0;
      const Matrix shares = predicted(labels.rightCols(labels.cols() - j), workers);
      return std::sqrt(std::clamp(symmetric_eigen(shares, 0, workers).values[0], 0.0, 1.0));
    });
  }

 private:
  struct Predictor {
    RidgePath path;
    double weight;
    Matrix features, inflation;
  };

  /// The mean over the views of what they take from the products of the left-out residuals.
  Matrix predicted(const Matrix& targets, Workers& workers) const {
    const Index cols = targets.cols();
    Matrix left = Matrix::Zero(cols, cols);
    double weights = 0;
    for (const auto& [path, weight, features, inflation] : views_) {
      const Matrix residuals = path.residuals(
          features, inflation, targets, product(features.transpose(), targets, workers), workers);
      Index best = 0;
      path.errors(residuals).minCoeff(&best);
      left += weight * self_product(residuals.middleCols(best * cols, cols).transpose(), workers);
      weights += weight;
    }
    const Matrix unaided = unaided_.asDiagonal() * targets;
    return (self_product(unaided.transpose(), workers) - left / weights) /
           (unaided.squaredNorm() / real(cols));
  }

  std::vector<Predictor> views_;
  Vector unaided_;  ///< The inflation of a regression on the confounds alone.
  std::optional<Movable> labels_;
};

}  // namespace

std::unique_ptr<StepDown> step_down_of_labels(const Dataset& data, const Settings& settings,
                                              const Adjustment& adjustment, const Strata* strata,
                                              Workers& workers) {
  return std::make_unique<LabelStepDown>(data, settings, adjustment, strata, workers);
}

}  // namespace orkcca::detail
