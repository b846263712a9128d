#include "features/pivoted_cholesky.hpp"

#include "base/memory.hpp"
#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// A pivot must be this share of the largest residual. Smaller ones magnify rounding.
constexpr double kSafePivot = 0.01;

/// Greedy pivoted Cholesky of a small matrix. Returns the pivots, and their triangle.
Indices choose_pivots(const Matrix& gram, const Vector& least, Index most, Matrix& triangle) {
  Matrix factor(gram.rows(), most);
  Vector residual = gram.diagonal();
  Indices pivots;
  for (Index best = 0, j = 0; j < most; ++j) {
    if ((residual.array() > least.array()).select(residual, 0).maxCoeff(&best) <= 0) break;
    factor.col(j) = gram.col(best);
    factor.col(j).noalias() -= factor.leftCols(j) * factor.row(best).head(j).transpose();
    factor.col(j) /= std::sqrt(residual[best]);
    residual -= factor.col(j).cwiseAbs2();
    residual[best] = 0;
    pivots.push_back(best);
  }
  triangle =
      take_rows<Matrix>(factor.leftCols(count_of(pivots)), pivots).triangularView<Eigen::Lower>();
  return pivots;
}

}  // namespace

PivotedCholesky::PivotedCholesky(const TrainingKernel& kernel, const Adjustment& adjustment,
                                 double floor, Workers& workers)
    : kernel_(kernel),
      weights_(or_ones(adjustment.weights(), kernel.size())),
      removed_(adjustment.weighed(adjustment.confounds())),
      to_anchor_(kernel.size()),
      factor_(kernel.size(), 0) {
  append_columns(removed_, weights_ / std::sqrt(adjustment.total_weight()));
  const Basis& basis = *kernel.basis();
  const Vector diagonal = kernel.values().diagonal(kernel.prepared(), workers);
  diagonal.minCoeff(&anchor_);
  workers.ranges(kernel.size(), 8192, [&](Index first, Index count) {
    kernel.values().evaluate(kernel.prepared().middleRows(anchor_, 1), first,
                             Out(&to_anchor_[first], 1, count, count, true), workers);
  });
  to_anchor_.array() -= diagonal[anchor_] / 2;
  residual_ = diagonal - 2 * to_anchor_;
  magnitude_ = diagonal.cwiseAbs() + 2 * to_anchor_.cwiseAbs();
  if (basis.kernel().expand) {
    magnitude_ += *basis.kernel().spec.gamma * basis.squared_lengths().head(kernel.size());
  }
  magnitude_ = magnitude_.cwiseMax(magnitude_.mean() / 4);
  noise_ = std::max(floor, 16 * kEpsilon) * magnitude_;
  add_columns({}, {}, workers);
}

/// The row with the largest residual, and others with chances in proportion to theirs.
Indices PivotedCholesky::draw_candidates(Index count) {
  Index largest = 0;
  residual_.maxCoeff(&largest);
  Indices candidates{largest};
  const bool take_all = residual_.size() - rank() <= count;
  const double spacing = remainder_ / real(count);
  double ahead = spacing * random_.uniform();
  for (Index i = 0; i < residual_.size(); ++i) {
    ahead -= weights_[i] * residual_[i];
    if (take_all ? residual_[i] == 0 : ahead >= 0) continue;
    if (i != largest) candidates.push_back(i);
    ahead = spacing - std::fmod(-ahead, spacing);
  }
  return candidates;
}

void PivotedCholesky::grow(Index most, double negligible, Workers& workers) {
  const Indices candidates = draw_candidates(std::max<Index>(2 * most, 96));
  const Index count = count_of(candidates);
  const Matrix known = take_rows(factor_, candidates);
  Matrix gram(count, count);
  const RowMatrix rows = take_rows(kernel_.prepared(), candidates);
  kernel_.values()
      .subset(candidates)
      .evaluate(kernel_.values().query(rows), 0, gram.transpose(), workers);
  const Vector to_anchor = take_rows(to_anchor_, candidates);
  gram.colwise() -= to_anchor;
  gram.rowwise() -= to_anchor.transpose();
  add_self_product(-1, known, gram, workers);
  mirror_lower(gram, workers);

  const double largest = residual_[candidates[0]];
  const Vector noise = rounding_of(candidates, known, workers);
  const double least = std::max(kSafePivot * largest, std::min(negligible, largest / 2));
  Matrix triangle;
  Indices pivots = choose_pivots(gram, noise.cwiseMax(least), std::min(most, count), triangle);
  for (Index& pivot : pivots) pivot = candidates[pivot];
  if (pivots.empty()) {
    // Even the largest residual has proved to be rounding, so those like it are too.
    noise_ = noise_.cwiseMax(2 * largest / magnitude_[candidates[0]] * magnitude_);
  }
  add_columns(pivots, triangle, workers);
}

/// A row's residual is its kernel value less a combination w of the pivots', so it inherits their
/// rounding, times w^2.
Vector PivotedCholesky::rounding_of(const Indices& rows, Matrix factor_rows,
                                    Workers& workers) const {
  const Vector own = take_rows(noise_, rows);
  if (residual_[rows[0]] > 1e6 * own[0]) return own;
  const Matrix triangle = take_rows(factor_, pivots_);
  solve_triangular(triangle.transpose(), factor_rows.transpose(), workers);
  return own + 4 * kEpsilon * factor_rows.cwiseAbs2() * take_rows(magnitude_, pivots_);
}

void PivotedCholesky::add_columns(const Indices& pivots, const Matrix& triangle, Workers& workers) {
  const Index n = kernel_.size(), old = rank(), added = count_of(pivots);
  const Matrix known = take_rows(factor_, pivots);
  const RowMatrix rows = take_rows(kernel_.prepared(), pivots);
  const Basis::Query query = kernel_.values().query(rows);
  // The triangle is small and, by kSafePivot, well conditioned: multiplying beats solving.
  const Matrix inverse = inverse_of_lower(triangle, workers);
  factor_.conservativeResize(n, old + added);
  prefer_huge_pages(factor_.data(), factor_.size());
  constexpr Index kRows = 512;
  Vector deficits(ceil_div(n, kRows));
  Matrix explained(added, deficits.size()), sums(added * removed_.cols(), deficits.size());
  workers.ranges(n, kRows, [&](Index first, Index count) {
    auto residual = residual_.segment(first, count);
    if (added > 0) {
      Matrix block(count, added);
      kernel_.values().evaluate(query, first, block.transpose(), workers);
      for (Index j = 0; j < added; ++j) {
        block.col(j).array() -= to_anchor_.segment(first, count).array() + to_anchor_[pivots[j]];
      }
      add_product(-1, factor_.block(first, 0, count, old), known.transpose(), block, workers);
      auto columns = factor_.block(first, old, count, added);
      columns.setZero();
      add_product(1, block, inverse.transpose(), columns, workers);
      for (Index j = 0; j < added; ++j) residual -= columns.col(j).cwiseAbs2();
      for (Index j = 0; j < added; ++j) {
        explained(j, first / kRows) =
            columns.col(j).cwiseAbs2().dot(weights_.segment(first, count));
      }
      sums.col(first / kRows) =
          product(columns.transpose(), removed_.middleRows(first, count), workers).reshaped();
    }
    deficits[first / kRows] =
        -(residual.array() / (magnitude_.segment(first, count).array() + 1e-300)).minCoeff();
  });

  explained_.conservativeResize(old + added);
  explained_.tail(added) = explained.rowwise().sum();
  centered_ += std::max(explained.sum() - sums.rowwise().sum().squaredNorm(), 0.0);
  for (Index j = 0; j < added; ++j) {
    residual_[pivots[j]] = 0;
    factor_.row(pivots[j]).tail(added) = triangle.row(j);
    pivot_shares_.push_back(std::pow(triangle(j, j), 2) / magnitude_[pivots[j]]);
    pivots_.push_back(pivots[j]);
  }
  // A negative residual shows how far the kernel's values can be trusted.
  deficit_ = std::max(deficit_, deficits.maxCoeff());
  require(deficit_ < 1e-4, "the kernel of ", kernel_.basis()->name(),
          " is indefinite, not positive semidefinite");
  noise_ = noise_.cwiseMax(deficit_ * magnitude_);
  residual_ = (residual_.array() > noise_.array()).select(residual_, 0);
  remainder_ = residual_.dot(weights_);
}

double PivotedCholesky::remainder_at(Index rank) const {
  return remainder_ + explained_.tail(explained_.size() - rank).sum();
}

/// By Cauchy and Schwarz or, for a radial kernel, by the triangle inequality through the anchor.
double PivotedCholesky::range() const {
  const double bound = 2 * magnitude_.maxCoeff();
  return formula_of(kernel_.basis()->kernel().spec).is_radial() ? std::min(bound, 1.0) : bound;
}

double PivotedCholesky::hidden() const {
  const bool hides_nothing = remainder_ == 0 && (ends_cleanly() || rank() == rows() - 1);
  // The floor is 16 roundings, and most rows' residuals end far under one.
  return hides_nothing ? 0 : noise() / 256;
}

Indices PivotedCholesky::basis_rows() const {
  Indices rows = pivots_;
  rows.push_back(anchor_);
  return rows;
}

Index PivotedCholesky::rank_above(double share) const {
  const auto is_weak = [&](double pivot) { return !(pivot > share); };
  return std::find_if(pivot_shares_.begin(), pivot_shares_.end(), is_weak) - pivot_shares_.begin();
}

NystromMap PivotedCholesky::map(Index count) const {
  Indices rows(pivots_.begin(), pivots_.begin() + count);
  Matrix triangle = take_rows(factor_, rows);
  triangle.conservativeResize(count, count);
  triangle.triangularView<Eigen::StrictlyUpper>().setZero();
  Vector baseline = take_rows(to_anchor_, rows).array() - to_anchor_[anchor_];
  rows.push_back(anchor_);
  return {std::make_shared<const Basis>(kernel_.basis()->subset(rows)), std::move(triangle),
          std::move(baseline)};
}

}  // namespace orkcca::detail
