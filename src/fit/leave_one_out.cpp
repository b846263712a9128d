#include "fit/leave_one_out.hpp"

#include "base/memory.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// The grid falls from ten times the trace, where a view is all but left out. It ends where
/// rounding would start to count: a kernel's sooner, for new rows, and the coefficient penalty sees
/// it squared.
constexpr double kLargestShare = 10;
constexpr Index kLinearDecades = 9, kKernelDecades = 7, kDecadesOfSquares = 13;
/// The error is flat about its minimum: a finer grid gains some parts in ten thousand.
constexpr Index kStepsPerDecade = 4;
/// The features are held whole up to this many numbers, or if they are a square matrix's worth.
constexpr Index kHeldNumbers = 1 << 22;

Vector penalty_grid(double trace, const ViewSettings& view) {
  const Index decades = !view.kernel                    ? kLinearDecades
                        : view.penalty == Penalty::rkhs ? kKernelDecades
                                                        : kDecadesOfSquares;
  return Vector::NullaryExpr(decades * kStepsPerDecade + 1, [&](Index i) {
    return kLargestShare * trace * std::pow(10.0, -real(i) / kStepsPerDecade);
  });
}

/// Every penalty is tried.
double by_spectrum(const PrincipalFeatures& features, const ViewSettings& view,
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

/// For a Gram matrix K of high rank. With G = inverse(I + K / penalty), the residuals are G times
/// the targets, and the leverages 1 less its diagonal. A penalty then costs a fifteenth of the
/// spectrum, so the search goes downhill on the grid, in ever shorter steps.
double by_descent(const SketchedOperator& features, const ViewSettings& view, const Matrix& targets,
                  const Adjustment& adjustment, Workers& workers) {
  const Index n = targets.rows();
  require_memory(3 * real(n) * real(n), "its inverse", "set max_rank", workers);
  Matrix gram = zeros(n, n, workers);
  features.add_square(1, gram, workers);
  const Vector penalties = penalty_grid(gram.trace(), view);
  Vector errors = Vector::Constant(penalties.size(), NAN);
  const auto error = [&](Index i) {
    if (i < 0 || i >= errors.size()) return HUGE_VAL;
    if (!std::isnan(errors[i])) return errors[i];
    workers.report("choosing the regularization");
    Matrix lower = filled(n, n, workers, [&](Index j, Eigen::Ref<Vector> column) {
      column.head(j).setZero();
      column.tail(n - j) = gram.col(j).tail(n - j) / penalties[i];
      column[j] += 1;
    });
    if (!cholesky(lower, workers)) return errors[i] = HUGE_VAL;
    Matrix residuals = targets;
    solve_cholesky(lower, residuals, workers);
    const Vector leverage =
        1 - inverse_of_lower(lower, workers).colwise().squaredNorm().transpose().array();
    return errors[i] = (Vector(inflation_of(leverage, 0, adjustment)).asDiagonal() * residuals)
                           .squaredNorm();
  };
  // Labels that can be learnt are mostly learnt best some three quarters down.
  Index best = errors.size() * 3 / 4;
  for (Index step = kStepsPerDecade; step > 0; step /= 2) {
    const Index way = error(best - step) <= error(best) ? -step : step;
    while (error(best + way) < error(best)) best += way;
  }
  return penalties[best];
}

double best_penalty(const Dataset& data, const Settings& settings, Index view,
                    const Matrix& targets, const Adjustment& adjustment, Workers& workers) {
  const ViewSettings& own = settings.views[view];
  auto route = route_of(data, settings, view,
                        own.kernel ? Need::components : Need::explicit_features, workers);
  const auto operators = route->eigenproblem().operators;
  if (!operators.empty()) return by_descent(*operators[0], own, targets, adjustment, workers);
  return by_spectrum(PrincipalFeatures(data, view, std::move(route), workers), own, targets,
                     adjustment, workers);
}

}  // namespace

/// A whole weight counts as copies of the row, and one copy is left out.
Matrix inflation_of(Matrix leverage, Index first, const Adjustment& adjustment) {
  const Index count = leverage.rows();
  const Vector weights = or_ones(weights_in(adjustment.weights(), first, count), count);
  leverage.colwise() += weights / adjustment.total_weight() +
                        adjustment.confounds().middleRows(first, count).rowwise().squaredNorm();
  const Eigen::ArrayXXd rest = 1 - leverage.array().colwise() / weights.array().max(1.0);
  // A row that is alone at a confound's level has no residual, and says nothing.
  return (rest > 1e-12).select(rest.inverse(), 0);
}

RidgePath::RidgePath(const Vector& squares, const ViewSettings& view, const Adjustment& adjustment)
    : adjustment_(adjustment) {
  penalties_ = view.regularization
                   ? Vector::Constant(1, adjustment.total_weight() * *view.regularization)
                   : penalty_grid(squares.sum(), view);
  inverses_ =
      (squares.replicate(1, penalties_.size()).rowwise() + penalties_.transpose()).cwiseInverse();
}

Matrix RidgePath::inflation(const Matrix& features, Index first, Workers& workers) const {
  return inflation_of(product(Matrix(features.cwiseAbs2()), inverses_, workers), first,
                      adjustment_);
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

Matrix label_basis(const Dataset& data, const Settings& settings, Workers& workers) {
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
    try {
      penalties[i] = best_penalty(data, settings, open[i], targets, adjustment, workers);
    } catch (const TooLarge& error) {
      throw TooLarge(text(settings.views[open[i]].label, " is too large to choose its penalty by ",
                          "the labels, so give it a regularization. Otherwise, ", error.what()));
    }
  });
  for (Index i = 0; i < penalties.size(); ++i) {
    settings.views[open[i]].regularization = penalties[i] / adjustment.total_weight();
  }
  return settings;
}

}  // namespace orkcca::detail
