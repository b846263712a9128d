#include "fit/leave_one_out.hpp"

namespace orkcca::detail {
namespace {

/// The grid falls from ten times the trace, where a view is all but left out. It ends where the
/// features' rounding would start to count, which the coefficient penalty sees squared.
constexpr double kLargestShare = 10;
constexpr Index kDecades = 9, kDecadesOfSquares = 13;
/// The error is flat about its minimum: a finer grid gains some parts in ten thousand.
constexpr Index kStepsPerDecade = 4;
/// The features are held whole up to this many numbers, or if they are a square matrix's worth.
constexpr Index kHeldNumbers = 1 << 22;

double best_penalty(const PrincipalFeatures& features, const ViewSettings& view,
                    const Matrix& targets, const Adjustment& adjustment, Workers& workers) {
  const RidgePath path(features.squares(), view, adjustment);
  const Index n = targets.rows(), rank = features.squares().size();
  const Index width = rank + path.penalties().size() * targets.cols();
  const Index step = std::max(kHeldNumbers / width, 2 * rank);
  Matrix rows;
  const auto each_block = [&](const auto& use) {
    for (Index first = 0; first < n; first += step) {
      workers.report("choosing the regularization", real(first) / real(n));
      const Index count = std::min(step, n - first);
      if (step < n || rows.size() == 0) rows = features.rows(first, count, workers);
      use(first, Matrix(targets.middleRows(first, count)));
    }
  };
  Matrix cross = Matrix::Zero(rank, targets.cols());
  each_block(
      [&](Index, const Matrix& own) { add_product(1, rows.transpose(), own, cross, workers); });
  Vector errors = Vector::Zero(path.penalties().size());
  each_block([&](Index first, const Matrix& own) {
    errors += path.errors(
        path.residuals(rows, path.inflation(rows, first, workers), own, cross, workers));
  });
  Index best = 0;
  errors.minCoeff(&best);
  return path.penalties()[best];
}

}  // namespace

RidgePath::RidgePath(const Vector& squares, const ViewSettings& view, const Adjustment& adjustment)
    : adjustment_(adjustment) {
  if (view.regularization) {
    penalties_.setConstant(1, adjustment.total_weight() * *view.regularization);
  } else {
    const Index decades = view.penalty == Penalty::rkhs ? kDecades : kDecadesOfSquares;
    penalties_ = Vector::NullaryExpr(decades * kStepsPerDecade + 1, [&](Index i) {
      return kLargestShare * squares.sum() * std::pow(10.0, -real(i) / kStepsPerDecade);
    });
  }
  inverses_ =
      (squares.replicate(1, penalties_.size()).rowwise() + penalties_.transpose()).cwiseInverse();
}

/// A whole weight counts as copies of the row, and one copy is left out.
Matrix RidgePath::inflation(const Matrix& features, Index first, Workers& workers) const {
  const Index count = features.rows();
  const Vector weights = or_ones(weights_in(adjustment_.weights(), first, count), count);
  Matrix leverage = product(Matrix(features.cwiseAbs2()), inverses_, workers);
  leverage.colwise() += weights / adjustment_.total_weight() +
                        adjustment_.confounds().middleRows(first, count).rowwise().squaredNorm();
  const Eigen::ArrayXXd rest = 1 - leverage.array().colwise() / weights.array().max(1.0);
  // A row that is alone at a confound's level has no residual, and says nothing.
  return (rest > 1e-12).select(rest.inverse(), 0);
}

Matrix RidgePath::residuals(const Matrix& features, const Matrix& inflation, const Matrix& targets,
                            const Matrix& cross, Workers& workers) const {
  const Index cols = targets.cols();
  Matrix slopes(cross.rows(), cols * penalties_.size());
  for (Index i = 0; i < penalties_.size(); ++i) {
    slopes.middleCols(i * cols, cols) = inverses_.col(i).asDiagonal() * cross;
  }
  Matrix found = product(features, slopes, workers);
  for (Index j = 0; j < found.cols(); ++j) {
    found.col(j) = (targets.col(j % cols) - found.col(j)).cwiseProduct(inflation.col(j / cols));
  }
  return found;
}

Vector RidgePath::errors(const Matrix& residuals) const {
  return Eigen::Map<const Matrix>(residuals.data(), residuals.size() / penalties_.size(),
                                  penalties_.size())
      .colwise()
      .squaredNorm();
}

Matrix label_basis(const Dataset& data, Settings settings, Workers& workers) {
  settings.views.back().regularization = 0;
  const PrincipalFeatures labels(data, settings, data.size() - 1, workers);
  return labels.rows(workers) * labels.squares().cwiseSqrt().cwiseInverse().asDiagonal();
}

Settings tuned_to_labels(const Dataset& data, Settings settings, Workers& workers) {
  if (!settings.has_labels() || settings.selection) return settings;
  Indices open;
  for (Index view = 0; view + 1 < data.size(); ++view) {
    if (!settings.views[view].regularization) open.push_back(view);
  }
  if (open.empty()) return settings;
  // What can be refused is, before the long work and under the views' own names.
  const Dataset rows = counted(data);
  Regression regression(rows, workers);
  for (Index view = 0; data.confounds() && view < data.size(); ++view) {
    regression.adjust(view, rows[view], workers);
  }
  const Matrix targets = label_basis(data, settings, workers);
  if (settings.links.is_star() && targets.cols() < *settings.n_components)
    throw settings.rank_too_low(data.size() - 1, targets.cols());

  const Adjustment& adjustment = regression.adjustment;
  Vector penalties(open.size());
  workers.views(count_of(open), data.rows() < 1000, [&](Index i) {
    const PrincipalFeatures features(data, settings, open[i], workers);
    penalties[i] = best_penalty(features, settings.views[open[i]], targets, adjustment, workers);
  });
  for (Index i = 0; i < penalties.size(); ++i) {
    settings.views[open[i]].regularization = penalties[i] / adjustment.total_weight();
  }
  return settings;
}

}  // namespace orkcca::detail
