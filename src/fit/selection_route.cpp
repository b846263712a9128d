#include "fit/selection_route.hpp"

#include "base/memory.hpp"
#include "data/column_products.hpp"
#include "features/adjusted_columns.hpp"
#include "features/column_operator.hpp"
#include "fit/principal_features.hpp"

namespace orkcca::detail {
namespace {

/// Selection sees the rows through their products alone, so a root of those can stand in for them.
/// Up to so many columns, finding one takes less time than the sweeps over all rows would.
constexpr Index kMostColumnsOfRoot = 1000;

bool suits_root(const Dataset& data, const Settings& settings) {
  const Index cols = column_starts(data).back();
  return settings.kernel_count() == 0 && cols <= kMostColumnsOfRoot && data.rows() > 4 * cols;
}

struct SelectedView {
  SelectableColumns columns;
  Vector units;
  std::optional<AdjustedView> adjusted;  ///< Unless the columns themselves are held.
  std::optional<ColumnOperator> sparse;
  std::optional<PrincipalFeatures> kernel;
};

class SelectionRoute : public Features {
 public:
  SelectionRoute(const Dataset& given, const Dataset& data, const Settings& chosen, bool in_rows,
                 Workers& workers)
      : Features(chosen, !in_rows && suits_root(data, chosen) ? Regression(size_of(data))
                                                              : Regression(data, workers)),
        held_(views.size()) {
    if (!in_rows && suits_root(data, chosen)) {
      take_root(data, workers);
    } else {
      for (Index view = 0; view < data.size(); ++view) {
        if (settings.views[view].kernel) {
          take_kernel(given, data[view], view, workers);
        } else if (sparse_of(data[view]) && !in_rows) {
          take_sparse(data[view], view, workers);
        } else {
          take_columns(data[view], view, workers);
        }
      }
    }
    count_ = settings.count_within(ranks());
  }

  const char* route() const override { return "sparse"; }

  Eigenproblem eigenproblem() const override {
    Eigenproblem problem{settings.links, nullptr, {}, count_};
    for (const SelectedView& held : held_) problem.selectable.push_back(&held.columns);
    return problem;
  }

  Projection projection(Index view, const Matrix& directions, Workers& workers) const override {
    const SelectedView& held = held_[view];
    Matrix weights = held.units.asDiagonal() * directions;
    if (held.kernel) return held.kernel->projection(weights, workers);
    return {nullptr, views[view].mean, std::move(weights), Vector::Zero(directions.cols())};
  }

  void measure(Index view, SolvedView& solved, Workers& workers) const override {
    solved.set_variates(held_[view].columns.apply(solved.directions, workers), adjustment.size());
  }

  Relations finish(Solution& solution, Workers& workers) && override {
    Relations relations =
        Relations::among(solution.unit_variates(), adjustment.roots(), adjustment.size(), workers);
    Matrix variates;
    for (const SolvedView& solved : solution.views) append_columns(variates, solved.unit_variates);
    for (Index view = 0; view < count_of(views); ++view) {
      const Matrix found = correlations(view, variates, workers);
      relations.columns[view] = collect(count_of(views), [&](Index other) -> Matrix {
        return found.middleCols(other * count_, count_);
      });
      if (held_[view].kernel) solution.selection.columns[view].clear();
    }
    return relations;
  }

 private:
  void take_root(const Dataset& data, Workers& workers) {
    PartialScatter partial = PartialScatter::of(Scatter::of(data, workers), workers).value();
    const Scatter& scatter = partial.scatter;
    confounding = std::move(partial.confounding);
    for (Index view = 0; view < data.size(); ++view) {
      outline(view, data[view], scatter.mean(view), scatter.deviation(view), scatter.noise(view));
      held_[view].columns.held = scatter.root_of(view) * held_[view].units.asDiagonal();
    }
  }

  void take_columns(const Data& rows, Index view, Workers& workers) {
    require_memory(real(rows.rows()) * real(rows.cols()), "a standardised copy of " + rows.label(),
                   "use fewer rows or columns", workers);
    AdjustedColumns columns(rows, adjustment);
    held_[view].columns.held = columns.features(*settings.views[view].scale, workers);
    if (confounding.is_used()) {
      require_left_over(columns.noise, columns.deviation, rows.label());
      confounding.slopes[view] = std::move(columns.slopes);
    }
    outline(view, rows, columns.mean, columns.deviation, columns.noise);
  }

  void take_sparse(const Data& rows, Index view, Workers& workers) {
    SelectedView& held = held_[view];
    const auto& [given, residual] = held.adjusted.emplace(adjust(view, rows, workers)).columns;
    outline(view, rows, residual.mean(), residual.deviation(),
            noise_of(given.deviation(), given.mean(), given.epsilons));
    held.columns.products =
        &held.sparse.emplace(*held.adjusted, *settings.views[view].scale, *this, workers);
  }

  /// Whitened, no feature has a variance over 1, as no standardised column has.
  void take_kernel(const Dataset& given, const Data& rows, Index view, Workers& workers) {
    SelectedView& held = held_[view];
    const PrincipalFeatures& kernel = held.kernel.emplace(given, settings, view, workers);
    views[view] = kernel.outline();
    held.adjusted = adjust(view, rows, workers);
    const double penalty = adjustment.total_weight() * views[view].regularization;
    held.units = adjustment.size().unit_length() * (kernel.squares().array() + penalty).rsqrt();
    held.columns.held = kernel.rows(workers) * held.units.asDiagonal();
    held.columns.lengths = column_norms(held.columns.held);
    held.columns.noise = least_pivot(kEpsilon, rows.rows()) * held.columns.lengths;
  }

  void outline(Index view, const Data& rows, const Vector& mean, const Vector& deviation,
               const Vector& noise) {
    const Index varying = (deviation.array() > 0).count();
    if (varying == 0) throw settings.rank_too_low(view, 0);
    // A bound. The solver finds out if the rank is lower.
    const Index rank = std::min(varying, adjustment.rows() - 1 - confounding.rank());
    views[view] = {rows.names(), mean, deviation, rank};
    SelectedView& held = held_[view];
    held.units = units_of(deviation, *settings.views[view].scale);
    const Vector to_length = adjustment.size().unit_length() * held.units;
    held.columns.lengths = to_length.cwiseProduct(deviation);
    held.columns.noise = to_length.cwiseProduct(noise);
  }

  /// Of a view's columns with adjusted variates of length 1.
  Matrix correlations(Index view, const Matrix& variates, Workers& workers) const {
    const SelectedView& held = held_[view];
    if (!held.kernel) {
      return inverse_or_zero(held.columns.lengths).asDiagonal() *
             held.columns.adjoint(variates, workers);
    }
    const Matrix weighed = adjustment.weighed(variates);
    return column_products(held.adjusted->rows, views[view].mean,
                           correlations_with({weighed}, views[view].deviation, adjustment.size()),
                           workers)[0];
  }

  Vector smoother_eigenvalues(Index, Workers&) const override {
    throw std::logic_error("a sparse fit has no smoother");
  }

  ByView<SelectedView> held_;
  Index count_ = 0;
};

}  // namespace

std::unique_ptr<Features> selection_route(const Dataset& data, const Settings& settings,
                                          bool in_rows, Workers& workers) {
  return std::make_unique<SelectionRoute>(data, counted(data), settings, in_rows, workers);
}

}  // namespace orkcca::detail
