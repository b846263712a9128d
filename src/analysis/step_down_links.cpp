// For any links, a component goes by taking its one eigenvector from the problem of all views.
// Taking its part from each view, as for a pair, would also take later components out of the views
// that have next to no part in it.
#include "analysis/score.hpp"
#include "analysis/step_down.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"
#include "solver/whitened.hpp"

namespace orkcca::detail {
namespace {

class LinkedStepDown : public StepDown {
 public:
  LinkedStepDown(ByView<RowMatrix> whitened, const Strata* strata, const Links& links, Index count,
                 Workers& workers)
      : links_(links) {
    for (RowMatrix& own : whitened)
      whitened_.emplace_back(std::move(own), Form::whitened, strata, workers);
    const ByView<RowMatrix> features =
        arranged(ByView<Indices>(links.views(), sequence(whitened_[0].given().rows())), workers);
    vectors_ = symmetric_eigen(problem_of(features, workers), count, workers).vectors;
    ByView<Matrix> variates;
    for (Index view = 0, first = 0; view < links.views(); first += features[view++].cols()) {
      variates.push_back(
          product(features[view], vectors_.middleRows(first, features[view].cols()), workers));
    }
    correlations = links.mean(sequence(links.views()), [&](Index a, Index b) {
      return paired_correlations(variates[a], variates[b]);
    });
  }

  Vector roots(const ByView<Indices>& orders, Index count, Workers& workers) const override {
    const Matrix problem = problem_of(arranged(orders, workers), workers);
    return Vector::NullaryExpr(count, [&](Index j) {
      const auto without_earlier = [earlier = vectors_.leftCols(j)](const Vector& z) -> Vector {
        return z - earlier * (earlier.transpose() * z);
      };
      const auto apply = [&](const Vector& z) {
        return without_earlier(product(problem, without_earlier(z), workers));
      };
      // The value's error is about the square of the residual.
      return std::clamp(
          largest_eigenpair(problem.rows(), apply, 1e-6, problem.rows(), workers).values[0], 0.0,
          1.0);
    });
  }

 private:
  ByView<RowMatrix> arranged(const ByView<Indices>& orders, Workers& workers) const {
    ByView<RowMatrix> features{whitened_[0].given()};
    for (Index view = 1; view < links_.views(); ++view) {
      features.push_back(whitened_[view].in_order(orders[view], workers));
    }
    return features;
  }

  Matrix problem_of(const ByView<RowMatrix>& features, Workers& workers) const {
    std::vector<Matrix> cross;
    for (const auto& [a, b, weight] : links_.all()) {
      cross.push_back(product(features[a].transpose(), features[b], workers));
    }
    Matrix all = joined(links_, cross);
    mirror_lower(all, workers);
    return all;
  }

  const Links& links_;
  ByView<Movable> whitened_;
  Matrix vectors_;  ///< Of the components, in the given order.
};

}  // namespace

std::unique_ptr<StepDown> step_down_of_links(ByView<RowMatrix> whitened, const Strata* strata,
                                             const Links& links, Index count, Workers& workers) {
  return std::make_unique<LinkedStepDown>(std::move(whitened), strata, links, count, workers);
}

}  // namespace orkcca::detail
