// After Winkler, Renaud, Smith and Nichols, "Permutation inference for canonical correlation
// analysis", NeuroImage 2020: a pair goes by taking its direction from each view.
#include "analysis/score.hpp"
#include "analysis/step_down.hpp"
#include "base/random.hpp"
#include "linalg/products.hpp"
#include "linalg/qr.hpp"
#include "linalg/spectral.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// L with L L' = I - a a'. The margin is for features that the confounds explain wholly.
Matrix factor_of_rest(In a, Workers& workers) {
  Matrix kept = (1 + 1e-12) * Matrix::Identity(a.rows, a.rows);
  add_self_product(-1, a, kept, workers);
  return semidefinite_cholesky(kept, workers);
}

/// Whitened features that lose G = Q'F to the confounds have the metric I - G'G. This is the E for
/// which its inverse is I + E'E.
Matrix regained(Matrix lost, Workers& workers) {
  solve_triangular(factor_of_rest(lost, workers), lost, workers);
  return lost;
}

/// Both views' features are turned so that their first columns belong to the pairs.
class PairStepDown : public StepDown {
 public:
  PairStepDown(ByView<RowMatrix> whitened, const Adjustment& adjustment, const Strata* strata,
               Index count, Workers& workers)
      : adjustment_(adjustment),
        confounds_(adjustment.confounds()),
        x_(std::move(whitened[0])),
        y_(std::move(whitened[1])),
        pairs_(count) {
    free_and_whiten(x_, adjustment, workers);
    turn_to_pairs(workers);
    moved_.emplace(std::move(y_), strata, workers);
  }

  Vector roots(const ByView<Indices>& orders, Index count, Workers& workers) const override {
    const RowMatrix y = moved_->whitened_in_order(orders[1], workers);
    const Index p = x_.cols(), q = y.cols();
    // Forming the product pays unless there are very many features.
    const bool formed = p * q < 400 * whole_panels(count) * (p + q);
    const Matrix cross = formed ? product(x_.transpose(), y, workers) : Matrix();
    const Matrix lost = product(confounds_.transpose(), y, workers);
    Vector roots(count);
    for (Index first = 0; first < count; first += kPanel) {
      // A row for each of these pairs. All have Y's columns from `end` on, and each some of its
      // own.
      const Index pairs = std::min(kPanel, count - first), end = first + pairs;
      const auto [mix, owns] = own_columns(lost, first, pairs, workers);
      const Matrix own = formed ? product(cross, mix, workers)
                                : product(x_.transpose(), product(y, mix, workers), workers);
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
      const auto squared = [&, &mask = owns](const Matrix& a) {
        Matrix image =
            square.size() > 0 ? product(a, square, workers)
            : formed ? through_shared(a)
                     : product(through_shared(product(a, x_.transpose(), workers)), x_, workers);
        add_product(1, Matrix(product(a, own, workers).cwiseProduct(mask)), own.transpose(), image,
                    workers);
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
  /// The combinations of Y's columns that only some of these pairs have, and a row of ones and
  /// zeros for each pair: the columns up to the last pair's, and what it regains from the
  /// confounds.
  static std::pair<Matrix, Matrix> own_columns(const Matrix& lost, Index first, Index pairs,
                                               Workers& workers) {
    const Index q = lost.cols(), confounds = lost.rows();
    Matrix mix = Matrix::Zero(q, pairs * (1 + confounds)), owns = Matrix::Zero(kPanel, mix.cols());
    for (Index j = 0; j < pairs; ++j) {
      const Index later = q - first - j, place = pairs + j * confounds;
      mix(first + j, j) = 1;
      owns.row(j).segment(j, pairs - j).setOnes();
      mix.block(first + j, place, later, confounds) =
          regained(lost.rightCols(later), workers).transpose();
      owns.row(j).segment(place, confounds).setOnes();
    }
    return {std::move(mix), std::move(owns)};
  }

  void turn_to_pairs(Workers& workers) {
    const Matrix e = regained(product(confounds_.transpose(), y_, workers), workers);
    Matrix cross = product(x_.transpose(), y_, workers);
    append_columns(cross, product(cross, e.transpose(), workers));
    const SingularTriplets top = largest_singular(cross, pairs_, workers);
    // Y's directions times their metric: the later directions are orthogonal to these.
    const Matrix duals = top.vectors.y.topRows(y_.cols());
    Matrix directions = duals;
    add_product(1, e.transpose(), product(e, duals, workers), directions, workers);
    Matrix variates = product(y_, directions, workers);
    adjustment_.remove_confounds(variates, workers);
    correlations = paired_correlations(product(x_, top.vectors.x, workers), variates).cwiseMax(0);
    Qr(top.vectors.x, workers).rotate(x_.transpose(), workers);
    Qr(duals, workers).rotate(y_.transpose(), workers);
  }

  const Adjustment& adjustment_;
  const Matrix& confounds_;
  RowMatrix x_, y_;
  std::optional<Movable> moved_;  ///< Takes over y_, once that is turned.
  Index pairs_;
};

}  // namespace

std::unique_ptr<StepDown> step_down_of_pair(ByView<RowMatrix> whitened,
                                            const Adjustment& adjustment, const Strata* strata,
                                            Index count, Workers& workers) {
  return std::make_unique<PairStepDown>(std::move(whitened), adjustment, strata, count, workers);
}

void free_and_whiten(RowMatrix& whitened, const Adjustment& adjustment, Workers& workers) {
  if (adjustment.confounds().cols() == 0) return;
  const Matrix lost = adjustment.remove_confounds(whitened, workers);
  solve_triangular(factor_of_rest(lost.transpose(), workers), whitened.transpose(), workers);
}

}  // namespace orkcca::detail
