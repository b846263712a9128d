// A sparse component goes as it does in the fit, by deflation. Each order of the rows then selects
// its own columns from what is left.
#include "analysis/score.hpp"
#include "analysis/step_down.hpp"
#include "base/memory.hpp"
#include "linalg/qr.hpp"
#include "solver/tolerances.hpp"

namespace orkcca::detail {
namespace {

class SelectionStepDown : public StepDown {
 public:
  SelectionStepDown(const Features& features, const ByView<double>& keeps, Index first_moved,
                    const Strata* strata, Workers& workers)
      : problem_(features.eigenproblem()),
        rule_(*features.settings.selection),
        keeps_(columns_kept(keeps, problem_)),
        first_moved_(first_moved),
        strata_(strata) {
    const ByView<const SelectableColumns*> given = problem_.selectable;
    double size = 0;
    for (const SelectableColumns* view : given) size += real(view->held.size());
    require_memory(size * real((strata ? 4 : 2) * (problem_.count + workers.threads())),
                   "a permutation test on these columns", "ask for fewer pairs", workers);
    const auto views_of = [&](const auto& held) {
      return collect(count_of(given), [&](Index view) {
        return SelectableColumns{held(view), nullptr, given[view]->lengths, given[view]->noise};
      });
    };
    const ByView<SelectableColumns> freed = views_of([&](Index view) -> Matrix {
      return strata ? Matrix(strata->freed(given[view]->held, workers)) : given[view]->held;
    });
    const Components found =
        select([&](Index view) { return &freed[view]; }, problem_.count, workers);
    if (found.roots.size() < problem_.count)
      throw features.settings.rank_too_low(found.spent, found.roots.size());
    correlations = problem_.links.mean(sequence(count_of(given)), [&](Index a, Index b) {
      return paired_correlations(found.directions[a].variates, found.directions[b].variates);
    });
    rule_.tolerance = tolerance::kSparseStatistic;
    for (Index j = 0; j < problem_.count; ++j) {
      Step& step = steps_.emplace_back();
      step.given = views_of([&](Index view) -> Matrix {
        if (j == 0) return freed[view].held;
        const Matrix variates = unit_columns(found.directions[view].variates.leftCols(j));
        const Matrix earlier = Qr::revealing_rank(variates, 1e-8, workers).thin_q(workers);
        return without(earlier, freed[view].held, workers);
      });
      for (Index view = first_moved; view < count_of(given); ++view) {
        // A kernel's features keep their own part along the confounds, as Strata takes them.
        step.movable.emplace_back(step.given[view].held + (given[view]->held - freed[view].held),
                                  Form::plain, strata, workers);
      }
    }
  }

  Vector roots(const ByView<Indices>& orders, Index count, Workers& workers) const override {
    return Vector::NullaryExpr(count, [&](Index j) {
      const Step& step = steps_[j];
      const auto moved = collect(count_of(step.movable), [&](Index i) {
        const SelectableColumns& given = step.given[first_moved_ + i];
        Matrix columns = step.movable[i].in_order(orders[first_moved_ + i], workers);
        // Columns compete by their lengths, which the confounds change in each order.
        if (strata_) {
          columns *= column_norms(given.held)
                         .cwiseProduct(inverse_or_zero(column_norms(columns)))
                         .asDiagonal();
        }
        return SelectableColumns{std::move(columns), nullptr, given.lengths, given.noise};
      });
      const auto view_of = [&](Index view) {
        return view < first_moved_ ? &step.given[view] : &moved[view - first_moved_];
      };
      return select(view_of, 1, workers).roots.sum();
    });
  }

 private:
  /// The views once so many components are gone.
  struct Step {
    ByView<SelectableColumns> given;
    std::vector<Movable> movable;
  };

  template <class ViewOf>
  Components select(const ViewOf& view_of, Index count, Workers& workers) const {
    Eigenproblem problem{problem_.links, nullptr, {}, count};
    problem.selectable = collect(problem.links.views(), view_of);
    return std::move(select_columns(problem, rule_, {keeps_}, workers)[0]);
  }

  Eigenproblem problem_;
  SelectionRule rule_;
  Indices keeps_;
  Index first_moved_;
  const Strata* strata_;
  std::vector<Step> steps_;
};

}  // namespace

std::unique_ptr<StepDown> step_down_of_selection(const Features& features,
                                                 const ByView<double>& keeps, Index first_moved,
                                                 const Strata* strata, Workers& workers) {
  return std::make_unique<SelectionStepDown>(features, keeps, first_moved, strata, workers);
}

}  // namespace orkcca::detail
