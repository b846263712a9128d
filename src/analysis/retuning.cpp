#include "analysis/retuning.hpp"

#include <array>

#include "base/memory.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"
#include "solver/whitened.hpp"

namespace orkcca::detail {
namespace {

/// Under this share of the least penalty, a feature moves no score by more than that.
constexpr double kSuppressed = 1e-4;

Vector whitening_factors(const Vector& squares, double penalty) {
  return (squares.array() + penalty).rsqrt();
}

PerView<Matrix> leading_pairs(const Matrix& cross, Index count, Workers& workers) {
  if (auto found = few_leading_pairs(cross, count, workers)) {
    return {std::move(found->parts[0]), std::move(found->parts[1])};
  }
  return largest_singular(cross, count, workers).vectors;
}

}  // namespace

Retuning::Retuning(const std::vector<TestedViews>& views, const Search& search,
                   const Adjustment& adjustment, const Strata* strata, Workers& workers)
    : grid_(search.regularizations), settings_(views[0].settings), rows_(adjustment.rows()) {
  for (const Fold& fold : search.folds) {
    if (fold.test.empty()) continue;
    require(fold.train.size() > 1, "each fold needs training and test rows");
    held_out_ += count_of(fold.test);
    pools_ = pools_ || count_of(fold.test) < kLeastScoredRows;
    HeldFold& held = folds_.emplace_back(
        HeldFold{fold, Adjustment(count_of(fold.train)), Matrix(fold.test.size(), 0)});
    if (adjustment.confounds().cols() == 0) continue;
    const Data train = take_rows(adjustment.confounds(), fold.train);
    const Regression regression(Dataset{train}.with_confounds(train), workers);
    held.adjustment = regression.adjustment;
    held.test_confounds = regression.confounding.coordinates(
        Data(take_rows(adjustment.confounds(), fold.test)), count_of(fold.test),
        Confounding::Unseen::allowed, workers);
  }
  require(held_out_ >= kLeastScoredRows, "the folds hold out fewer than 3 rows in all");
  for (const TestedViews& own : views) {
    Width& width = widths_.emplace_back();
    const ByView<RowMatrix> features = own.features(Form::plain, workers).features;
    for (const Index view : {0, 1}) {
      width.all[view] = principal(features[view], Matrix(0, features[view].cols()), workers);
      const Vector& squares = width.all[view].squares;
      const double least = kSuppressed * real(rows_) * *own.settings.views[view].regularization;
      width.useful[view] =
          std::max<Index>((squares.array() > least).count(),
                          std::min(settings_.n_components.value_or(1), squares.size()));
    }
    require_memory(real(count_of(folds_) * rows_) * real(width.useful.x),
                   "a search in each permutation", "use fewer folds, or set or lower max_rank",
                   workers);
    const Matrix x = width.all.x.train.leftCols(width.useful.x);
    for (const HeldFold& fold : folds_) width.x_folds.push_back(in_fold(x, fold, workers));
    width.y.emplace(width.all.y.train.leftCols(width.useful.y), Form::plain, strata, workers);
  }
}

Retuning::Principal Retuning::principal(Matrix train, const Matrix& test, Workers& workers) {
  const Spectrum axes =
      symmetric_eigen(self_product(train.transpose(), workers), train.cols(), workers);
  const Index rank = std::max<Index>(
      (axes.values.array() > least_pivot(kEpsilon, train.cols()) * axes.values[0]).count(), 1);
  const auto kept = axes.vectors.leftCols(rank);
  return {product(train, kept, workers), product(test, kept, workers),
          axes.values.head(rank).cwiseMax(1e-300)};
}

Retuning::Principal Retuning::in_fold(const Matrix& features, const HeldFold& fold,
                                      Workers& workers) const {
  Matrix train = take_rows(features, fold.rows.train), test = take_rows(features, fold.rows.test);
  test.rowwise() -= fold.adjustment.center(train).transpose();
  add_product(-1, fold.test_confounds, fold.adjustment.remove_confounds(train, workers), test,
              workers);
  return principal(std::move(train), test, workers);
}

Scores Retuning::scores(const Width& width, const Indices& order, Workers& workers) const {
  const Index pairs = settings_.n_components.value_or(std::min(width.useful.x, width.useful.y));
  const Matrix features = width.y->in_order(order, workers);
  // For each candidate and pair, the sums of u v, u u and v v. A pair that a fold lacks scores 0.
  std::array<Eigen::ArrayXXd, 3> sums;
  sums.fill(Eigen::ArrayXXd::Zero(count_of(grid_), pairs));
  std::vector<Matrix> by_fold;
  for (Index number = 0; number < count_of(folds_); ++number) {
    const Principal &x = width.x_folds[number], y = in_fold(features, folds_[number], workers);
    const Matrix cross = product(x.train.transpose(), y.train, workers);
    const Index count = std::min({pairs, cross.rows(), cross.cols()});
    for (Index i = 0; i < count_of(grid_); ++i) {
      workers.poll();
      const auto factors = [&](const Principal& own, Index view) {
        // Features of the coefficient penalty are sums over all rows, and not the fold's alone.
        const bool by_all = settings_.views[view].penalty == Penalty::coefficients;
        return whitening_factors(own.squares,
                                 real(by_all ? rows_ : own.train.rows()) * grid_[i][view]);
      };
      const Vector a = factors(x, 0), b = factors(y, 1);
      const PerView<Matrix> top =
          leading_pairs(a.asDiagonal() * cross * b.asDiagonal(), count, workers);
      Matrix u = product(x.test, Matrix(a.asDiagonal() * top.x), workers),
             v = product(y.test, Matrix(b.asDiagonal() * top.y), workers);
      if (!pools_) {
        for (Matrix* variates : {&u, &v}) variates->rowwise() -= variates->colwise().mean().eval();
      }
      sums[0].row(i).head(count) += column_dots(u, v).transpose().array();
      sums[1].row(i).head(count) += column_dots(u, u).transpose().array();
      sums[2].row(i).head(count) += column_dots(v, v).transpose().array();
    }
    if (pools_ && number + 1 < count_of(folds_)) continue;
    by_fold.push_back(sums[0] / (sums[1].sqrt() * sums[2].sqrt()).max(1e-300));
    for (auto& sum : sums) sum.setZero();
  }
  return scores_of(by_fold, settings_.n_components, std::min(held_out_, rows_));
}

Choice Retuning::choose(const Indices& order, Workers& workers) const {
  Choice best;
  for (Index width = 0; width < count_of(widths_); ++width) {
    best.consider(width, scores(widths_[width], order, workers));
  }
  return best;
}

ByView<RowMatrix> Retuning::whitened(const Choice& choice) const {
  return collect(2, [&](Index view) -> RowMatrix {
    const Principal& all = widths_[choice.width].all[view];
    const double penalty = real(rows_) * grid_[choice.candidate][view];
    return all.train * whitening_factors(all.squares, penalty).asDiagonal();
  });
}

}  // namespace orkcca::detail
