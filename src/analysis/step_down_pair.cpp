// After Winkler, Renaud, Smith and Nichols, "Permutation inference for canonical correlation
// analysis", NeuroImage 2020: a pair goes by taking its direction from each view.
#include "analysis/score.hpp"
#include "analysis/step_down.hpp"
#include "base/random.hpp"
#include "linalg/products.hpp"
#include "linalg/qr.hpp"
#include "linalg/spectral.hpp"

namespace orkcca::detail {
namespace {

/// Both views' features are turned so that their first columns belong to the pairs.
class PairStepDown : public StepDown {
 public:
  PairStepDown(ByView<RowMatrix> whitened, const Strata* strata, Index count, Workers& workers)
      : x_(std::move(whitened[0])) {
    RowMatrix& y = whitened[1];
    const PerView<Matrix> top =
        largest_singular(product(x_.transpose(), y, workers), count, workers).vectors;
    Matrix variates = product(y, top.y, workers);
    if (strata) variates = strata->freed(variates, workers);
    correlations = paired_correlations(product(x_, top.x, workers), variates).cwiseMax(0);
    Qr(top.x, workers).rotate(x_.transpose(), workers);
    Qr(top.y, workers).rotate(y.transpose(), workers);
    y_.emplace(std::move(y), Form::whitened, strata, workers);
  }

  Vector roots(const ByView<Indices>& orders, Index count, Workers& workers) const override {
    const RowMatrix y = y_->in_order(orders[1], workers);
    const Index p = x_.cols(), q = y.cols();
    // Forming the product pays unless there are very many features.
    const bool formed = p * q < 400 * whole_panels(count) * (p + q);
    const Matrix cross = formed ? product(x_.transpose(), y, workers) : Matrix();
    Vector roots(count);
    for (Index first = 0; first < count; first += kPanel) {
      // A row for each of these pairs. All have Y's columns from `end` on, and each those before
      // that from its own.
      const Index pairs = std::min(kPanel, count - first), end = first + pairs;
      const Matrix own = formed ? Matrix(cross.middleCols(first, pairs))
                                : product(x_.transpose(), In(y).middle_cols(first, pairs), workers);
      const In shared =
          formed ? In(cross).middle_cols(end, q - end) : In(y).middle_cols(end, q - end);
      const Matrix square =
          formed && p <= 2 * q && p < 1000 ? self_product(shared, workers) : Matrix();
      const auto through_shared = [&](const Matrix& a) {
        return product(product(a, shared, workers), shared.transposed(), workers);
      };
      const auto without_earlier = [&](Matrix rows) {
        for (Index j = 0; j < pairs; ++j) rows.row(j).head(first + j).setZero();
        return rows;
      };
      const auto squared = [&](const Matrix& a) {
        Matrix image =
            square.size() > 0 ? product(a, square, workers)
            : formed ? through_shared(a)
                     : product(through_shared(product(a, x_.transpose(), workers)), x_, workers);
        add_product(1, Matrix(product(a, own, workers).triangularView<Eigen::Upper>()),
                    own.transpose(), image, workers);
        return without_earlier(std::move(image));
      };
      // The value's error is about the square of the residual.
      const Vector mu =
          largest_eigenvalues(without_earlier(Random(0).matrix(pairs, p)), squared, 1e-6, workers);
      roots.segment(first, pairs) = mu.cwiseMin(1).cwiseSqrt();
    }
    return roots;
  }

 private:
  RowMatrix x_;
  std::optional<Movable> y_;
};

}  // namespace

std::unique_ptr<StepDown> step_down_of_pair(ByView<RowMatrix> whitened, const Strata* strata,
                                            Index count, Workers& workers) {
  return std::make_unique<PairStepDown>(std::move(whitened), strata, count, workers);
}

}  // namespace orkcca::detail
