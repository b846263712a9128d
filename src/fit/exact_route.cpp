#include "fit/exact_route.hpp"

#include "base/memory.hpp"
#include "features/gram_operator.hpp"
#include "fit/automatic.hpp"
#include "fit/extrapolation.hpp"
#include "fit/planner.hpp"
#include "fit/view_features.hpp"
#include "linalg/products.hpp"

namespace orkcca::detail {
namespace {

/// What the route holds of one view's rows. Each member may refer to those before it.
struct HeldView {
  std::optional<TrainingKernel> kernel;     ///< Empty for a linear view.
  std::optional<PivotedCholesky> cholesky;  ///< Its factor is released into the next.
  Matrix factor;                            ///< Centred.
  std::optional<FactorOperator> sketch;
  std::optional<GramOperator> gram;  ///< Unless the factor is exact.
};

class ExactRoute : public FactorRoute {
 public:
  ExactRoute(const Dataset& data, const Indices& kept, const Settings& chosen, bool all_explicit,
             Workers& workers)
      : FactorRoute(chosen, Regression(data, workers)), data_(data), held_(views.size()) {
    workers.report("reading the rows");
    ByView<Data> residuals = collect(data.size(), [&](Index view) { return data[view]; });
    each_view(workers, [&](Index view) { residuals[view] = read(view, kept, workers); });
    data_ = Dataset(std::move(residuals), data.names());
    const std::string& forced = workers.overrides().route;
    aim_ = all_explicit || forced == "low-rank" ? Planner::Aim::factors
           : forced.empty()                     ? Planner::Aim::cheapest
                                                : Planner::Aim::grams;
    factorize(/*rounding=*/true, workers);
  }

  const char* route() const override { return "low-rank"; }

  Eigenproblem eigenproblem() const override {
    Eigenproblem problem = FactorRoute::eigenproblem();
    if (!has_grams()) return problem;
    problem.block = block_;
    for (const HeldView& held : held_) {
      problem.operators.push_back(held.gram ? static_cast<const SketchedOperator*>(&*held.gram)
                                            : &*held.sketch);
    }
    return problem;
  }

  void make_sure(Workers& workers) override {
    const auto is_rounded = [](auto& held) {
      return held.gram && held.gram->work().storage.rounded;
    };
    if (std::none_of(held_.begin(), held_.end(), is_rounded)) aim_ = Planner::Aim::factors;
    factorize(/*rounding=*/false, workers);
  }

  Projection projection(Index view, const Matrix& directions, Workers& workers) const override {
    const HeldView& held = held_[view];
    if (!held.gram) return FactorRoute::projection(view, directions, workers);
    // With coefficients that sum to 0, a new row needs only the training means.
    Matrix a = directions;
    adjustment.project(a, workers);
    const CenteredGram& gram = held.gram->gram();
    const Matrix weights = adjustment.weighed(a);
    return {held.kernel->basis(),
            {},
            weights,
            product(weights.transpose(), gram.means(), workers),
            product(gram.confounded().transpose(), a, workers)};
  }

  const Matrix* held_features(Index view) const override {
    const HeldView& held = held_[view];
    return held.gram || held.sketch->mixing().size() > 0 ? nullptr : &held.factor;
  }

  void measure(Index view, SolvedView& solved, Workers& workers) const override {
    solved.set_variates(held_[view].sketch->apply(solved.directions, workers), adjustment.size());
  }

  Relations finish(Solution& solution, Workers& workers) && override {
    each_view(workers, [&](Index view) {
      HeldView& held = held_[view];
      if (!held.kernel || held.gram) return;
      serve_distant_rows(*this, view, data_[view],
                         {*held.kernel, factors_[view], *moments_, std::move(*held.cholesky),
                          std::move(held.factor)},
                         solution, workers);
    });
    if (column_starts(data_).back() > data_.rows() / 8 || has_sparse(data_)) {
      return Relations::of(data_, residual_columns(), adjustment.roots(), solution.unit_variates(),
                           workers);
    }
    const auto variates = [&](Index view, Index first, const RowMatrix& rows) -> Matrix {
      return solution.views[view].unit_variates.middleRows(first, rows.rows());
    };
    return Relations::of(data_, residual_columns(), adjustment.roots(), count_, variates, workers);
  }

 private:
  /// Whether each view had better have a thread of its own than share all of them.
  bool is_small() const {
    return data_.rows() * (column_starts(data_).back() / data_.size() + 50) < 1e6;
  }
  void each_view(Workers& workers, const std::function<void(Index)>& task) const {
    workers.views(data_.size(), is_small(), task);
  }
  bool has_grams() const {
    return std::any_of(held_.begin(), held_.end(),
                       [](auto& held) { return held.gram.has_value(); });
  }

  /// Returns the view's residuals.
  Data read(Index view, const Indices& kept, Workers& workers) {
    const Data& given = data_[view];
    const ViewSettings& own = settings.views[view];
    HeldView& held = held_[view];
    if (!own.kernel || !stays_sparse(*own.kernel, given)) {
      require_memory(2 * real(given.rows()) * real(given.cols()),
                     text("an exact kernel fit of ", own.label), kUseLandmarks, workers);
    }
    const auto [rows, columns] = adjust(view, given, workers);
    columns_[view] = columns;
    require_variation(columns.residual, own.label);
    if (own.kernel) {
      held.kernel.emplace(
          resolve_kernel(given, columns, own, *this, settings.random_state, workers), rows,
          own.label, workers, own.is_precomputed() ? kept : Indices());
      if (tabulating_pays(rows.rows(), held.kernel->basis()->width(), *settings.n_components))
        held.kernel->tabulate(workers);
      return rows;
    }
    LinearMap map = linear_map(rows, *this, own, workers);
    held.factor = map.to_features().apply(rows, workers);
    factors_[view] = {std::move(map), adjustment.center(held.factor), {}};
    adjustment.remove_confounds(held.factor, workers);
    return rows;
  }

  /// Finds each kernel's factor, and a Gram matrix where that is only a sketch.
  void factorize(bool rounding, Workers& workers) {
    for (HeldView& held : held_) {
      held.gram.reset();
      if (held.kernel) held.factor.resize(0, 0);
    }
    Planner planner(settings, adjustment, aim_, rounding, workers);
    for (Index view = 0; view < data_.size(); ++view) {
      HeldView& held = held_[view];
      if (held.kernel)
        planner.add(view, held.cholesky.emplace(*held.kernel, adjustment, 0, workers));
    }
    planner.grow(is_small(), workers);
    each_view(workers, [&](Index view) {
      if (held_[view].kernel) take_factor(view, planner.penalty(view), workers);
    });

    const auto own_products = [&](Index view) {
      return self_product(held_[view].factor.transpose(), workers);
    };
    std::vector<Matrix> cross;
    for (const auto& [a, b, weight] : settings.links.all()) {
      cross.push_back(product(held_[a].factor.transpose(), held_[b].factor, workers));
    }
    set_moments(collect(data_.size(), own_products), std::move(cross), workers);
    Indices sketched;
    for (Index view = 0; view < data_.size(); ++view) {
      held_[view].sketch.emplace(held_[view].factor, *moments_, view);
      if (!held_[view].kernel || planner.is_exact(view)) continue;
      sketched.push_back(view);
      // A Gram matrix of too low a rank stalls the iteration, and is found out as a factor.
      views[view].rank = adjustment.degrees_of_freedom();
    }
    count_ = settings.count_within(ranks());
    if (sketched.empty()) return workers.report("low-rank route");
    form_grams(sketched, planner, workers);
  }

  void form_grams(const Indices& sketched, const Planner& planner, Workers& workers) {
    const GramPlan plan = planner.plan_grams();
    block_ = plan.iteration().block;
    workers.views(count_of(sketched), data_.rows() < 800, [&](Index number) {
      const Index view = sketched[number];
      HeldView& held = held_[view];
      const ViewSettings& own = settings.views[view];
      workers.expect(plan.work_after(number));
      held.gram.emplace(*held.kernel, adjustment, own.penalty, *held.sketch,
                        planner.remainder(view), TileStorage{planner.is_rounded(view), plan.held()},
                        workers);
      if (plan.held() == 1) held.kernel->unpack();
      views[view].regularization = own.regularization.value_or(
          kernel_regularization(own.penalty, held.gram->gram().trace(), adjustment.total_weight()));
    });
  }

  void take_factor(Index view, double penalty, Workers& workers) {
    HeldView& held = held_[view];
    const ViewSettings& own = settings.views[view];
    PivotedCholesky& cholesky = *held.cholesky;
    require_resolved(cholesky, held.kernel->basis()->kernel(), columns_[view].residual,
                     cutoff(own.penalty, penalty), own.label);
    Factor& factor =
        factors_[view] = {cholesky.map(), Vector(cholesky.rank()), {}, cholesky.remainder()};
    held.factor = cholesky.release();
    workers.ranges(cholesky.rank(), 16, [&](Index first, Index count) {
      factor.mean.segment(first, count) = adjustment.center(held.factor.middleCols(first, count));
    });
    factor.confounded = adjustment.remove_confounds(held.factor, workers);
  }

  Dataset data_;  ///< Once they are read, the residuals.
  ByView<HeldView> held_;
  Planner::Aim aim_;
  Index block_ = 0;
};

}  // namespace

std::unique_ptr<Features> exact_route(const Dataset& data, const Indices& kept,
                                      const Settings& settings, bool all_explicit,
                                      Workers& workers) {
  return std::make_unique<ExactRoute>(data, kept, settings, all_explicit, workers);
}

}  // namespace orkcca::detail
