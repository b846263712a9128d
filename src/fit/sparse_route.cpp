#include "fit/sparse_route.hpp"

#include "base/memory.hpp"
#include "features/column_operator.hpp"
#include "fit/automatic.hpp"
#include "fit/squaring.hpp"
#include "fit/view_features.hpp"
#include "fit/wide_route.hpp"

namespace orkcca::detail {
namespace {

/// Of the matrices that the other routes would factorise, if there is room for them.
std::optional<Index> dense_size(const Dataset& data, const Settings& settings,
                                const Workers& workers) {
  const Index size = suits_wide_route(data, settings) ? data.rows() : column_starts(data).back();
  return fits_in_memory(10 * real(size) * real(size), workers) ? std::optional(size) : std::nullopt;
}

class SparseRoute : public Features {
 public:
  SparseRoute(const Dataset& data, const Settings& chosen, Workers& workers)
      : Features(chosen, Regression(data, workers)),
        block_(products_block(*settings.n_components)) {
    const double lengths = real(data.size() * data.rows() + column_starts(data).back());
    // The subspaces, and as much again for a round's own blocks.
    require_memory(2 * real(lean_subspace_limits(block_).most) * lengths,
                   text("a sparse fit of ", *settings.n_components, " pairs"),
                   "ask for fewer pairs", workers);
    operators_.reserve(data.size());
    for (Index view = 0; view < data.size(); ++view) {
      const ViewSettings& own = settings.views[view];
      const AdjustedView adjusted = adjust(view, data[view], workers);
      const Columns& columns = columns_.emplace_back(adjusted.columns.residual);
      require_variation(columns, own.label);
      residuals_.push_back(adjusted.rows);
      const ColumnOperator& f =
          operators_.emplace_back(adjusted, own.standardizes(columns.deviation()), *this, workers);
      views[view] = {columns.names, columns.mean(), columns.deviation(), f.rank()};
      const std::function<double()> concentration = [&] { return f.concentration(workers); };
      views[view].regularization =
          regularization_for(own, concentration, f.trace(), views[view].deviation, adjustment);
    }
    count_ = settings.count_within(ranks());
    const std::optional<Index> size = dense_size(data, settings, workers);
    if (!size || !workers.overrides().route.empty()) return;
    Index entries = 0;
    for (const Data& rows : residuals_) {
      if (const Sparse* sparse = sparse_of(rows)) entries += count_of(sparse->entries().values);
    }
    most_products_ = products_in_time_of(*size, block_, entries, data.size() * data.rows());
  }

  const char* route() const override { return "iterative"; }

  Eigenproblem eigenproblem() const override {
    Eigenproblem problem{settings.links, nullptr, {}, count_, settings.orthogonal};
    problem.block = block_;
    problem.has_labels = settings.has_labels();
    problem.most_products = most_products_;
    for (const ColumnOperator& f : operators_) problem.products.push_back(&f);
    return problem;
  }

  void make_sure(Workers&) override {
    throw Stalled(text("the iteration on these sparse views did not converge on ", count_,
                       " pairs; they may have a lower rank. Ask for fewer pairs, or raise "
                       "regularization"));
  }

  Projection projection(Index view, const Matrix& directions, Workers&) const override {
    return {nullptr, views[view].mean, operators_[view].units().asDiagonal() * directions,
            Vector::Zero(directions.cols())};
  }

  void measure(Index view, SolvedView& solved, Workers& workers) const override {
    solved.set_variates(operators_[view].apply(solved.directions, workers), adjustment.size());
  }

  Relations finish(Solution& solution, Workers& workers) && override {
    return Relations::of(Dataset(residuals_), columns_, adjustment.roots(),
                         solution.unit_variates(), workers);
  }

 private:
  Vector smoother_eigenvalues(Index view, Workers& workers) const override {
    const ColumnOperator& f = operators_[view];
    const bool by_rows = f.rows() < f.cols();
    const auto square = [&](const Matrix& a) {
      return by_rows ? f.apply(f.adjoint(a, workers), workers)
                     : f.adjoint(f.apply(a, workers), workers);
    };
    // That fails at a few distinct eigenvalues, which their mean then stands for.
    const Eigen::ArrayXd values =
        spectrum_by_quadrature(std::min(f.rows(), f.cols()), square, workers)
            .value_or(Vector::Constant(f.rank(), f.trace() / real(f.rank())))
            .head(f.rank())
            .cwiseMax(1e-300);
    return values / (values + adjustment.total_weight() * views[view].regularization);
  }

  ByView<Data> residuals_;
  ByView<Columns> columns_;
  ByView<ColumnOperator> operators_;
  Index block_, count_ = 0;
  double most_products_ = HUGE_VAL;
};

}  // namespace

bool suits_sparse_route(const Dataset& data, const Settings& settings, const Workers& workers) {
  if (!has_sparse(data) || !settings.n_components) return false;
  for (Index view = 0; view < data.size(); ++view) {
    const bool is_center = data.names()[view] == kLabels && settings.links.is_star();
    if (settings.views[view].regularization == 0.0 && !is_center) return false;
    // A dense view is squared all the same.
    if (!sparse_of(data[view]) && 2 * data[view].cols() > data.rows()) return false;
  }
  const std::string& forced = workers.overrides().route;
  if (!forced.empty()) return forced == "iterative";
  const std::optional<Index> size = dense_size(data, settings, workers);
  return !size || products_pay(*size, *settings.n_components);
}

std::unique_ptr<Features> sparse_route(const Dataset& data, const Settings& settings,
                                       Workers& workers) {
  return std::make_unique<SparseRoute>(data, settings, workers);
}

}  // namespace orkcca::detail
