#include "solver/search_space.hpp"

#include "linalg/products.hpp"
#include "linalg/qr.hpp"
#include "solver/costs.hpp"
#include "solver/tolerances.hpp"

namespace orkcca::detail {

SearchSpace::SearchSpace(const Eigenproblem& problem, const ByView<double>& penalties,
                         Workers& workers)
    : problem_(problem),
      penalties_(penalties),
      workers_(workers),
      cross_(problem.links.all().size()) {
  for (Index view = 0; view < views(); ++view) {
    subspaces_.emplace_back(problem.features(view), penalties[view], workers);
  }
}

Indices SearchSpace::sizes() const {
  return collect(views(), [&](Index view) { return subspaces_[view].size(); });
}

Eigenvectors SearchSpace::leading(Index count) const {
  return leading_eigenvectors(problem_.links, cross_, std::min(count, most_roots(sizes())),
                              tolerance::kResidual, workers_);
}

bool SearchSpace::extend(ByView<Directions> more) {
  best_.assign(views(), {});  // Makes room.
  const Index block = problem_.block;
  const SubspaceLimits limits = problem_.products.empty()
                                    ? subspace_limits(problem_.features(0).rows(), views(), block)
                                    : lean_subspace_limits(block);
  Indices before = sizes();
  if (*std::max_element(before.begin(), before.end()) + block > limits.most) {
    restart(limits.kept);
    before = sizes();
  }
  workers_.views(views(), true,
                 [&](Index view) { subspaces_[view].extend(std::move(more[view]), workers_); });
  if (most_roots(sizes()) < problem_.count || sizes() == before) return false;
  extend_cross();

  const auto metric = [&](Index view) -> Metric {
    return
        [gram = subspaces_[view].metric(workers_)](const Vector& z) -> Vector { return gram * z; };
  };
  earlier_ = std::move(ritz_.parts);
  ritz_ = problem_.orthogonal ? deflated_pairs(cross_[0], std::min(block, most_roots(sizes())),
                                               collect(2, metric), workers_)
                              : leading(block);
  workers_.views(views(), true, [&](Index view) {
    best_[view] = subspaces_[view].combine(ritz_.parts[view], workers_);
  });
  return true;
}

void SearchSpace::extend_cross() {
  for (std::size_t i = 0; i < cross_.size(); ++i) {
    const Links::Link& link = problem_.links.all()[i];
    const Matrix &u = basis(link.a).variates, &v = basis(link.b).variates;
    Matrix& cross = cross_[i];
    const Index rows = cross.rows(), cols = cross.cols();
    cross.conservativeResize(u.cols(), v.cols());
    cross.rightCols(v.cols() - cols) =
        product(u.transpose(), v.rightCols(v.cols() - cols), workers_);
    cross.bottomLeftCorner(u.cols() - rows, cols) =
        product(u.rightCols(u.cols() - rows).transpose(), v.leftCols(cols), workers_);
  }
}

/// Keeps the best directions, and those of the round before, which carry the momentum.
void SearchSpace::restart(Index kept) {
  ByView<Matrix> spans = kept == ritz_.roots.size() ? ritz_.parts : leading(kept).parts;
  earlier_.resize(views());
  workers_.views(views(), true, [&](Index view) {
    Matrix &span = spans[view], &earlier = earlier_[view];
    if (problem_.orthogonal) append_columns(span, ritz_.parts[view]);
    earlier.conservativeResizeLike(Matrix::Zero(span.rows(), earlier.cols()));
    append_columns(span, earlier);
    span = Qr(span, workers_).thin_q(workers_);
    subspaces_[view].restrict(span, workers_);
    ritz_.parts[view] = product(span.transpose(), ritz_.parts[view], workers_);
  });
  for (std::size_t i = 0; i < cross_.size(); ++i) {
    const Links::Link& link = problem_.links.all()[i];
    cross_[i] =
        product(product(spans[link.a].transpose(), cross_[i], workers_), spans[link.b], workers_);
  }
}

Vector SearchSpace::shortest_parts() const {
  Vector shortest = column_norms(ritz_.parts[0]);
  for (const Matrix& part : ritz_.parts) shortest = shortest.cwiseMin(column_norms(part));
  return shortest;
}

Matrix SearchSpace::residuals(Index view, Index first) const {
  const FeatureOperator& features = problem_.features(view);
  const Directions& own = best_[view];
  const Index count = roots().size() - first;
  const auto r = roots().tail(count).asDiagonal();
  Matrix residuals =
      problem_.links.sum(view, [&](Index other) { return best_[other].variates.rightCols(count); });
  residuals -= own.variates.rightCols(count) * r;
  residuals = features.adjoint(residuals, workers_);
  residuals -= penalties_[view] * own.coefficients.rightCols(count) * r;
  features.drop_null_space(residuals);
  if (!problem_.orthogonal) return residuals;
  const Matrix& metric = features.metric(own);
  Matrix along = inverse_or_zero(column_dots(own.coefficients, metric)).asDiagonal() *
                 product(metric.transpose(), residuals, workers_);
  for (Index j = 0; j < count; ++j) along.col(j).tail(along.rows() - first - j).setZero();
  add_product(-1, own.coefficients, along, residuals, workers_);
  return residuals;
}

Components SearchSpace::components() const {
  const Index count = problem_.count;
  Components found{roots().head(count), {}, {}};
  for (Index view = 0; view < views(); ++view) {
    const Directions& best = best_[view];
    const Vector squares = column_dots(best.coefficients, problem_.features(view).metric(best));
    const Vector unit =
        inverse_or_zero(found.sizes.emplace_back(squares.head(count).cwiseMax(0).cwiseSqrt()));
    found.directions.push_back({best.coefficients.leftCols(count) * unit.asDiagonal(),
                                best.variates.leftCols(count) * unit.asDiagonal()});
  }
  return found;
}

}  // namespace orkcca::detail
