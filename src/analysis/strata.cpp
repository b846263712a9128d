#include "analysis/strata.hpp"

#include <Eigen/LU>

#include "analysis/robust.hpp"
#include "linalg/products.hpp"
#include "linalg/qr.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// A part of a unit vector that is shorter than this is rounding.
constexpr double kAbsentPart = 1e-8;

RowMatrix centered(const RowMatrix& rows) { return rows.rowwise() - rows.colwise().mean(); }

}  // namespace

RowMatrix without(const Matrix& basis, RowMatrix rows, Workers& workers) {
  project_off(basis, rows, workers);
  return rows;
}

Strata::Strata(std::vector<Indices> groups, bool groups_move, bool restores,
               const Matrix& confounds, Workers& workers)
    : groups_(std::move(groups)),
      groups_move_(groups_move),
      restores_(restores),
      confounds_(confounds),
      root_sizes_(Vector::NullaryExpr(
          count_of(groups_), [&](Index g) { return std::sqrt(real(count_of(groups_[g]))); })) {
  const auto span = [&](const Matrix& part) {
    return Qr::revealing_rank(part, kAbsentPart, workers).thin_q(workers);
  };
  const RowMatrix means = means_of(confounds);
  const Matrix by_row = spread(means);
  of_errors_ = basis_ = within_ = span(confounds - by_row);
  if (!groups_move) return;
  between_ = span(centered(means));
  append_columns(basis_, span(by_row));
  append_columns(of_errors_, Matrix(spread(root_sizes_.cwiseInverse().asDiagonal() * between_)));
}

RowMatrix Strata::means_of(const RowMatrix& rows) const {
  RowMatrix means = RowMatrix::Zero(count_of(groups_), rows.cols());
  for (Index g = 0; g < means.rows(); ++g) {
    for (const Index row : groups_[g]) means.row(g) += rows.row(row);
    means.row(g) /= real(count_of(groups_[g]));
  }
  return means;
}

RowMatrix Strata::spread(const RowMatrix& means) const {
  RowMatrix rows(confounds_.rows(), means.cols());
  for (Index g = 0; g < means.rows(); ++g) {
    for (const Index row : groups_[g]) rows.row(row) = means.row(g);
  }
  return rows;
}

/// Features that lose G to the confounds have the metric I - G'G. The margin is for those that the
/// confounds explain wholly.
void Strata::whiten_as_freed(RowMatrix& whitened, Workers& workers) const {
  const Matrix lost = product(confounds_.transpose(), whitened, workers);
  Matrix metric = (1 + 1e-12) * Matrix::Identity(lost.cols(), lost.cols());
  add_self_product(-1, lost.transpose(), metric, workers);
  solve_triangular(semidefinite_cholesky(metric, workers), whitened.transpose(), workers);
}

RowMatrix Strata::freed(RowMatrix rows, Workers& workers) const {
  return without(confounds_, std::move(rows), workers);
}

RowMatrix Strata::residuals(RowMatrix rows, Workers& workers) const {
  if (!groups_move_) rows -= spread(means_of(rows));
  return without(basis_, std::move(rows), workers);
}

/// The means have one weight for each group, since by their rows large groups would pass their
/// variance on to small ones.
Strata::Errors Strata::errors(const RowMatrix& features, Workers& workers) const {
  if (!restores_) return {freed(features, workers), {}, {}};
  // A kernel's features are of robust residuals, and have their own part along the confounds.
  const RowMatrix free = freed(features, workers), along = features - free;
  const bool is_linear = along.norm() < kAbsentPart * features.norm();
  const auto restored = [&](const RowMatrix& part, const RowMatrix& own, const Matrix& confounds) {
    const RowMatrix rest = without(confounds, centered(part), workers);
    if (!is_linear || confounds.cols() == 0) return centered(rest + own);
    return centered(
        robust_residuals(rest, confounds, Vector::Ones(rest.cols()), Loss::student, workers));
  };
  const RowMatrix free_means = means_of(free), means_along = means_of(along);
  const RowMatrix deviations =
      restored(free - spread(free_means), along - spread(means_along), within_);
  Errors errors{deviations, {}, Vector(of_errors_.cols())};
  const auto lacking = [&](const RowMatrix& part, const Matrix& confounds, Index dimensions) {
    const double kept = product(confounds.transpose(), part, workers).squaredNorm();
    const double due = (part.squaredNorm() - kept) * real(confounds.cols()) /
                       real(std::max<Index>(dimensions - confounds.cols(), 1));
    return Vector::Constant(confounds.cols(), due > kept ? std::sqrt(1 - kept / due) : 0);
  };
  errors.lacking.head(within_.cols()) =
      lacking(deviations, within_, features.rows() - count_of(groups_));
  if (groups_move_) {
    const RowMatrix means = restored(free_means, means_along, between_);
    errors.rows += spread(root_sizes_.cwiseInverse().asDiagonal() * means);
    errors.lacking.tail(between_.cols()) = lacking(means, between_, means.rows() - 1);
  }
  errors.kept = product(of_errors_.transpose(), errors.rows, workers);
  return errors;
}

/// For a basis Q of the confounds and an order T, residuals R become T R - (Q + T Q) C, with
/// C = inverse(I + Q'T Q) Q'T R. They are then free of Q, and R'R is as it was. The term T Q C
/// stands for what R lacks, so errors that lack less get less of it.
RowMatrix Strata::rearranged(const Errors& errors, const Indices& order, Workers& workers) const {
  RowMatrix moved = take_rows(errors.rows, order);
  if (errors.lacking.size() > 0) {
    const Matrix confounds = take_rows(of_errors_, order);
    const Matrix overlap = product(of_errors_.transpose(), confounds, workers);
    Matrix lost = product(of_errors_.transpose(), moved, workers);
    add_product(-1, overlap, errors.kept, lost, workers);
    // Singular where the order turns a confound into its negative. Nothing is lost there.
    Eigen::FullPivLU<Matrix> factor(overlap + Matrix::Identity(overlap.rows(), overlap.rows()));
    factor.setThreshold(kAbsentPart / std::max(factor.maxPivot(), kAbsentPart));
    add_product(-1, confounds, Matrix(errors.lacking.asDiagonal() * factor.solve(lost)), moved,
                workers);
  }
  if (count_of(groups_) < moved.rows()) {
    moved =
        centered(moved + spread((root_sizes_.array() - 1).matrix().asDiagonal() * means_of(moved)));
  }
  return residuals(std::move(moved), workers);
}

}  // namespace orkcca::detail
