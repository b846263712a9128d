#include "features/regression.hpp"

#include "base/check.hpp"
#include "data/column_products.hpp"
#include "features/linear_features.hpp"
#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

void require_rows_left(Index rank, Index rows) {
  require(rank == 0 || rows - rank > 1, "the confounds leave nothing of any view: the ", rows,
          " rows are too few for their rank of ", rank,
          "; use fewer confounds, and no column of identifiers");
}

/// The confounds that vary, but for the commonest level of each column, which the others imply.
Indices free_confounds(const Design& design, Vector deviation, const Vector& mean) {
  const Indices starts = design.starts();
  for (Index j = 0; j < count_of(design.levels); ++j) {
    if (design.levels[j].empty()) continue;
    Index commonest = 0;
    mean.segment(starts[j], starts[j + 1] - starts[j]).maxCoeff(&commonest);
    deviation[starts[j] + commonest] = 0;
  }
  return positive_among(deviation);
}

/// Of products whose last view is the confounds, which it cuts off. `slopes` are of all columns.
std::optional<Confounding> partial_products(const Design& design, Scatter& scatter, Matrix& slopes,
                                            Workers& workers) {
  const Index last = scatter.views() - 1, cols = scatter.first(last);
  const Vector deviation = scatter.deviation(last), mean = scatter.mean(last);
  const Indices free = free_confounds(design, deviation, mean);
  const Index rank = count_of(free);
  const Vector to_unit = inverse_or_zero(deviation * scatter.size.unit_length());
  const Matrix own = scatter.products.bottomRightCorner(mean.size(), mean.size());
  Matrix lower = lower_products(own, free, to_unit, workers);
  const Vector noise = take_rows<Vector>(scatter.noise(last).cwiseQuotient(deviation), free);
  if (rank == 0 || !cholesky_keeps_digits(lower, workers) ||
      !clear_of_noise(lower, noise, workers)) {
    return {};
  }
  const Matrix inverse = inverse_of_lower(lower, workers);
  Confounding found{design, mean, Matrix::Zero(mean.size(), rank), {}};
  for (Index j = 0; j < rank; ++j) {
    found.to_coordinates.row(free[j]) = inverse.col(j) * to_unit[free[j]];
  }
  slopes =
      product(scatter.products.topRightCorner(cols, mean.size()), found.to_coordinates, workers);
  const Vector before = scatter.products.diagonal().head(cols);
  scatter.products.conservativeResize(cols, cols);
  add_product(-1, slopes, slopes.transpose(), scatter.products, workers);
  // An error in the confounds' own products counts by the squares of the slopes on them.
  const Vector reach =
      before + product(slopes, inverse, workers).rowwise().squaredNorm() / real(rank);
  const Vector after = scatter.products.diagonal();
  // With the margin, what passes in single precision passes in double.
  const double least = kSafeDifference * (scatter.rounding > kEpsilon ? 2 : 1);
  if (!(least * reach.array() <= after.array()).all()) return {};
  scatter.rounding *= std::max(reach.cwiseProduct(inverse_or_zero(after)).maxCoeff(), 1.0);
  return found;
}

Confounding partial_root(const Design& design, Scatter& scatter, Matrix& slopes, Workers& workers) {
  Matrix frame;
  Confounding found = confounding_of(design, scatter, frame, workers);
  scatter.root.conservativeResize(Eigen::NoChange, scatter.first(scatter.views() - 1));
  Adjustment in_root(frame.rows());
  in_root.set_confounds(std::move(frame));
  slopes = in_root.remove_confounds(scatter.root, workers).transpose();
  // This takes what rounding has left.
  slopes += in_root.remove_confounds(scatter.root, workers).transpose();
  return found;
}

}  // namespace

Confounding confounding_of(const Design& design, const Scatter& scatter, Matrix& frame,
                           Workers& workers) {
  const Index last = scatter.views() - 1;
  const LinearFeatures spanned(scatter, last, true, scatter.resolution, workers);
  require_rows_left(spanned.rank(), scatter.size.rows);
  Confounding found{design, scatter.mean(last), Matrix(design.width(), 0), {}};
  frame.resize(scatter.root.rows(), 0);
  if (spanned.rank() == 0) return found;
  Matrix turn;
  const Matrix lower = spanned.penalized_factor(0, turn, workers);
  frame = product(spanned.frame(), turn, workers);
  found.to_coordinates = spanned.weights(inverse_of_lower(lower, workers).transpose(), workers);
  return found;
}

void ViewColumns::set_residual(Columns found, const std::string& label) {
  residual = std::move(found);
  const Vector before = given.deviation(), noise = noise_of(before, given.mean(), given.epsilons);
  residual.epsilons = (before.array() > 0 && residual.deviation().array() > noise.array())
                          .select(residual.epsilons, 1);
  require_left_over(before, residual.deviation(), label);
}

Regression::Regression(const Dataset& data, Workers& workers)
    : adjustment(data.rows(), weights_of(data)), coordinates(data.rows(), 0) {
  if (!data.confounds()) return;
  const Design design = Design::of(data.confounds());
  const Scatter scatter =
      Scatter::of_rows(design.expand(*data.confounds()), workers, adjustment.weights());
  Matrix frame;
  confounding = confounding_of(design, scatter, frame, workers);
  adjustment.set_confounds(std::move(frame));
  confounding.slopes = collect(
      data.size(), [&](Index view) { return Matrix(data[view].cols(), confounding.rank()); });
  coordinates =
      confounding.coordinates(data.confounds(), data.rows(), Confounding::Unseen::allowed, workers);
}

AdjustedView Regression::adjust(Index view, const Data& rows, Workers& workers) {
  const Columns given = Columns::of(rows, workers, adjustment.weights());
  AdjustedView adjusted{rows, {given, given}};
  if (confounding.rank() == 0) return adjusted;
  const Matrix weighted = adjustment.weighed(adjustment.confounds());
  confounding.slopes[view] =
      column_products(rows, given.mean(), {{weighted, Vector::Ones(rows.cols())}}, workers)[0];
  const Data residuals = confounding.residuals(view, rows, coordinates, workers);
  adjusted.columns.set_residual(Columns::of(residuals, workers, adjustment.weights()),
                                rows.label());
  const Vector& epsilons = adjusted.columns.residual.epsilons;
  adjusted.rows = residuals.rounded_to({epsilons.begin(), epsilons.end()});
  return adjusted;
}

Dataset Regression::weighted(std::vector<Data> views, const Names& names) const {
  const Dataset plain(std::move(views), names);
  return adjustment.weights().size() > 0 ? plain.with_weights(adjustment.weights()) : plain;
}

std::optional<PartialScatter> PartialScatter::of(const Scatter& given, Workers& workers) {
  PartialScatter partial{given, {}};
  Scatter& scatter = partial.scatter;
  if (const double scale = given.size.scale(); scale != 1) {
    scatter.products *= scale;
    scatter.root *= std::sqrt(scale);
    scatter.size.sum = given.size.total();
    scatter.size.squares *= scale * scale;
  }
  if (given.design.levels.empty()) return partial;
  scatter.cols.push_back(given.design.width());
  Matrix slopes;
  const auto found = scatter.is_squared() ? partial_products(given.design, scatter, slopes, workers)
                                          : partial_root(given.design, scatter, slopes, workers);
  if (!found) return {};
  require_rows_left(found->rank(), given.size.rows);
  partial.confounding = *found;
  scatter.cols.pop_back();
  scatter.design = {};
  scatter.least_noise.resize(slopes.rows());
  for (Vector* member : {&scatter.anchor, &scatter.offset, &scatter.epsilons}) {
    member->conservativeResize(slopes.rows());
  }
  for (Index view = 0; view < given.views(); ++view) {
    const Index first = given.first(view), cols = given.cols[view];
    scatter.least_noise.segment(first, cols) =
        given.noise(view).cwiseMax(given.resolution * given.deviation(view));
    partial.confounding.slopes.push_back(slopes.middleRows(first, cols));
    require_left_over(given.deviation(view), scatter.deviation(view),
                      view_label(given.view_names, view));
  }
  return partial;
}

}  // namespace orkcca::detail
