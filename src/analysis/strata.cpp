#include "analysis/strata.hpp"

#include "linalg/products.hpp"
#include "linalg/qr.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// A part of a unit vector that is shorter than this is rounding.
constexpr double kAbsentPart = 1e-8;

}  // namespace

Strata::Strata(std::vector<Indices> groups, bool groups_move, const Matrix& confounds,
               Workers& workers)
    : groups_(std::move(groups)), groups_move_(groups_move), rows_(confounds.rows()) {
  const auto span = [&](const Matrix& part) {
    return Qr::revealing_rank(part, kAbsentPart, workers).thin_q(workers);
  };
  Matrix means = means_of(confounds);
  const Matrix by_row = spread(means);
  basis_ = span(confounds - by_row);
  const Index dimensions = confounds.rows() - means.rows();
  inflation_ = std::sqrt(real(dimensions) / real(std::max<Index>(dimensions - basis_.cols(), 1)));
  if (!groups_move) return;
  append_columns(basis_, span(by_row));
  means.rowwise() -= means.colwise().mean().eval();
  of_means_ = span(means);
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
  RowMatrix rows(rows_, means.cols());
  for (Index g = 0; g < means.rows(); ++g) {
    for (const Index row : groups_[g]) rows.row(row) = means.row(g);
  }
  return rows;
}

RowMatrix Strata::residuals(RowMatrix rows, Workers& workers) const {
  if (!groups_move_) rows -= spread(means_of(rows));
  add_product(-1, basis_, product(basis_.transpose(), rows, workers), rows, workers);
  return rows;
}

/// The means are regressed with one weight for each group, since by their rows large groups would
/// pass their variance on to small ones. Each is then divided by the root of 1 less its leverage.
RowMatrix Strata::errors(const RowMatrix& residuals, Workers& workers) const {
  RowMatrix means = means_of(residuals);
  RowMatrix both = inflation_ * (residuals - spread(means));
  if (!groups_move_) return both;
  means.rowwise() -= means.colwise().mean().eval();
  add_product(-1, of_means_, product(of_means_.transpose(), means, workers), means, workers);
  const Eigen::ArrayXd kept = 1 - of_means_.rowwise().squaredNorm().array();
  both += spread(kept.rsqrt().matrix().asDiagonal() * means);
  return both.rowwise() - both.colwise().mean();
}

Movable::Movable(RowMatrix features, const Strata* strata, Workers& workers)
    : strata_(strata), given_(std::move(features)) {
  if (!strata) return;
  const RowMatrix residuals = strata->residuals(given_, workers);
  fixed_ = given_ - residuals;
  loose_ = strata->errors(residuals, workers);
  penalty_ =
      Matrix::Identity(given_.cols(), given_.cols()) - self_product(given_.transpose(), workers);
}

RowMatrix Movable::in_order(const Indices& order, Workers& workers) const {
  if (!strata_ || std::is_sorted(order.begin(), order.end())) return take_rows(given_, order);
  return fixed_ + strata_->residuals(take_rows(loose_, order), workers);
}

RowMatrix Movable::whitened_in_order(const Indices& order, Workers& workers) const {
  if (!strata_) return in_order(order, workers);
  // Cholesky's method keeps the span of the first columns, so it goes from the last.
  RowMatrix reversed = in_order(order, workers).rowwise().reverse();
  Matrix metric = penalty_.reverse();
  add_self_product(1, reversed.transpose(), metric, workers);
  solve_triangular(semidefinite_cholesky(metric, workers, 1e-12), reversed.transpose(), workers);
  return reversed.rowwise().reverse();
}

}  // namespace orkcca::detail
