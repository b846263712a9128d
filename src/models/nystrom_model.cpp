#include "models/nystrom_model.hpp"

#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {

namespace {

/// The `count` eigenvalues after a sketch's, as a power law that goes on from its last ones and has
/// the trace that was left out.
Eigen::ArrayXd spectrum_beyond(const NystromView& view, Index count) {
  const Index rank = view.spectrum.size();
  const double last = view.spectrum.tail(ceil_div(rank, 8)).mean();
  const Eigen::ArrayXd places =
      (Eigen::ArrayXd::LinSpaced(count, 1, real(count)) / real(rank) + 1).log();
  double power = 0;
  for (double step = 4; step > 0.01; step /= 2) {
    if (last * (-(power + step) * places).exp().sum() > view.left_out) power += step;
  }
  const Eigen::ArrayXd values = (-power * places).exp();
  return values * (view.left_out / values.sum());
}

}  // namespace

void require_variation(const Columns& columns, const char* name) {
  require(columns.deviation().maxCoeff() > 0, name, " has rank 0: the view is constant");
}

void require_resolved(const PivotedCholesky& factor, const ViewKernel& kernel,
                      const Columns& columns, double cutoff, const char* name) {
  require(factor.rank() > 0 && factor.noise() > 1e-75, "the kernel of ", name,
          " is constant to double precision, so its rank is 0; raise gamma or rescale the view");
  // Nothing is hidden at full rank, nor where the rank ends cleanly, as with repeated rows.
  const Index n = factor.rows();
  if (factor.remainder() > 0 || factor.rank() == n - 1) return;
  bool clean_rank = factor.ends_cleanly();
  if (kernel.spec.type == KernelType::linear || kernel.spec.type == KernelType::poly ||
      kernel.spec.type == KernelType::cosine) {
    // In these, columns of large size or offset drown the variation of others without a trace.
    const Vector spread = columns.deviation().cwiseProduct(kernel.factor);
    const double size =
        (columns.mean() - kernel.shift).cwiseProduct(kernel.factor).norm() + spread.norm();
    const double least = (spread.array() > 0).select(spread, HUGE_VAL).minCoeff();
    const double order = kernel.spec.type == KernelType::poly ? real(kernel.spec.degree) : 1;
    clean_rank = clean_rank && std::pow(least / size, 2 * order) > 1e-12;
  }
  require(clean_rank || factor.noise() / std::sqrt(real(n)) < 1e-5 * cutoff, "the kernel of ", name,
          " cannot be resolved in double precision at this regularization; raise regularization, ",
          "or pass scale=True if the columns have large offsets or very different sizes");
}

void NystromModel::set_moments(PerView<Matrix> own, Matrix cross, Workers& workers) {
  for (const int view : kViews) views[view].spectrum = own[view].diagonal();
  moments = FeatureMoments(std::move(own), std::move(cross), penalty, workers);
}

Solution NystromModel::solve(const Settings& settings, const PerView<double>& regularization,
                             const PerView<const Matrix*>& factors, Workers& workers) const {
  const Index count = settings.pairs_within({views.x.map.rank(), views.y.map.rank()});
  const Pairs pairs = moments.whiten(penalties_for(regularization, rows), workers)
                          .solve(count, settings.orthogonal, workers);
  Solution solution;
  solution.regularization = regularization;
  solution.roots = pairs.roots;
  solution.directions = pairs.directions;
  solution.shares = [this, regularization] { return shares(regularization, false); };
  workers.views(rows < 20000, [&](int view) {
    const Matrix& a = pairs.directions[view];
    solution.projections[view] = projection(view, a, workers);
    if (factors[view]) {
      solution.set_variates(
          view, product(*factors[view], moments.on_factor(view, a, workers), workers), rows);
    } else {
      const Vector squares = a.cwiseProduct(product(moments.own(view), a, workers)).colwise().sum();
      solution.deviations[view] = (squares / real(rows - 1)).cwiseSqrt();
    }
  });
  return solution;
}

Projection NystromModel::projection(int view, const Matrix& directions, Workers& workers) const {
  return views[view].map.project(views[view].mean, moments.on_factor(view, directions, workers),
                                 workers);
}

PerView<Projection> NystromModel::whitening(const PerView<double>& regularization,
                                            Workers& workers) const {
  const Whitened problem = moments.whiten(penalties_for(regularization, rows), workers);
  const auto all = [&](int view) {
    return projection(view, inverse_of_lower(problem.lower[view], workers).transpose(), workers);
  };
  return {all(0), all(1)};
}

PerView<Vector> NystromModel::shares(const PerView<double>& regularization,
                                     bool whole_kernel) const {
  PerView<Vector> result;
  for (const int view : kViews) {
    const Index rank = views[view].spectrum.size(), rest = whole_kernel ? rows - 1 - rank : 0;
    Eigen::ArrayXd values(rank + rest);
    values.head(rank) = views[view].spectrum;
    if (rest > 0) values.tail(rest) = spectrum_beyond(views[view], rest);
    if (penalty == Penalty::coefficients) values *= values;
    result[view] = values / (values + real(rows) * regularization[view]);
  }
  return result;
}

}  // namespace orkcca::detail
