#include "solver/selection.hpp"

#include "base/random.hpp"
#include "solver/selection_start.hpp"
#include "solver/soft_threshold.hpp"

namespace orkcca::detail {
namespace {

/// A few searches in a hundred, at a keep of 2 or 3, go round in a cycle. After this many sweeps,
/// which few others need, each few turns back halve the steps. That moves no fixed point.
constexpr Index kUndampedSweeps = 100, kTurnsPerHalving = 8;
constexpr double kShortestStride = 1.0 / 16;

/// One candidate's components so far.
struct Path {
  Components found;
  ByView<Matrix> earlier;     ///< Each view's variates, made orthonormal.
  ByView<Matrix> directions;  ///< What gives those from the columns.
};

/// The search for a path's next component, from one start.
struct Attempt {
  Path* path;
  ByView<SoftThreshold> steps;
  ByView<Vector> variates;  ///< Of the deflated views.
  double change = 0;
  Index iterations = 0, turns = 0;
  double stride = 1;
  Vector last_move = {};  ///< Of the last view.

  /// Moves a view's variate towards `next`.
  void move(Index view, const Vector& next) {
    Vector step = next - variates[view];
    const double size = std::max(length(next), length(variates[view]));
    if (size > 0) change = std::max(change, length(step) / size);
    variates[view] = next - (1 - stride) * step;
    if (iterations < kUndampedSweeps || view + 1 < count_of(variates)) return;
    if (last_move.size() > 0 && step.dot(last_move) < 0 && ++turns % kTurnsPerHalving == 0)
      stride = std::max(stride / 2, kShortestStride);
    last_move = std::move(step);
  }
};

class Selector {
 public:
  Selector(const Eigenproblem& problem, const SelectionRule& rule, Workers& workers)
      : links_(problem.links), views_(problem.selectable), rule_(rule), workers_(workers) {}

  Path empty_path() const {
    Path path;
    path.found.method = "sparse";
    path.found.sizes.resize(views_.size());
    path.found.selection.columns.resize(views_.size());
    for (const SelectableColumns* view : views_) {
      path.earlier.emplace_back(view->rows(), 0);
      path.directions.emplace_back(view->cols(), 0);
      path.found.directions.emplace_back();
    }
    return path;
  }

  Attempt attempt(Path& path, const Indices& keep, ByView<Vector> start, double sign) const {
    for (Vector& variate : start) variate *= sign;
    const auto step = [&](Index view) {
      return SoftThreshold(*views_[view], keep[view], rule_.nonnegative);
    };
    return {&path, collect(links_.views(), step), std::move(start)};
  }

  void converge(std::vector<Attempt>& attempts) const {
    auto active = collect(count_of(attempts), [&](Index i) { return &attempts[i]; });
    while (!active.empty()) {
      workers_.poll();
      for (Attempt* own : active) own->change = 0;
      for (Index view = 0; view < links_.views(); ++view) {
        update_weights(view, active);
        update_variates(view, active);
      }
      const auto is_done = [&](Attempt* own) {
        return ++own->iterations >= rule_.most_iterations || own->change <= rule_.tolerance;
      };
      active.erase(std::remove_if(active.begin(), active.end(), is_done), active.end());
    }
  }

  double root_of(const Attempt& own) const {
    double sum = 0, most = 0;
    for (const auto& [a, b, weight] : links_.all()) {
      const double both_ways = a == b ? weight : 2 * weight;
      sum += both_ways * own.variates[a].dot(own.variates[b]);
      most += both_ways * length(views_[a]->lengths) * length(views_[b]->lengths);
    }
    return most > 0 ? sum / most : 0;
  }

  /// Adds the component to its path. False if no two linked views have anything left.
  bool accept(const Attempt& own) const {
    const auto is_live = [&](const Links::Link& link) {
      return link.a != link.b && !own.steps[link.a].selected().empty() &&
             !own.steps[link.b].selected().empty();
    };
    Components& found = own.path->found;
    if (std::none_of(links_.all().begin(), links_.all().end(), is_live)) {
      for (Index view = 0; view < links_.views(); ++view) {
        if (own.steps[view].selected().empty()) found.spent = view;
      }
      return false;
    }
    const auto append = [](Vector& values, double value) {
      values.conservativeResize(values.size() + 1);
      values[values.size() - 1] = value;
    };
    append(found.roots, std::max(root_of(own), 0.0));
    found.selection.iterations.push_back(own.iterations);
    found.selection.converged = found.selection.converged && own.change <= rule_.tolerance;
    for (Index view = 0; view < links_.views(); ++view) {
      const SoftThreshold& step = own.steps[view];
      Matrix &earlier = own.path->earlier[view], &directions = own.path->directions[view];
      // Deflation takes the earlier variates' part, so it takes their directions' too.
      const Vector direction = step.direction(),
                   plain = step.selects_few() ? step.variate(workers_)
                                              : Vector(views_[view]->apply(direction, workers_));
      const Vector straight = direction - directions * (earlier.transpose() * plain),
                   variate = deflated(earlier, deflated(earlier, plain));
      // That would change some weights' sign.
      append_columns(found.directions[view].coefficients, rule_.nonnegative ? direction : straight);
      append_columns(found.directions[view].variates, rule_.nonnegative ? plain : variate);
      append(found.sizes[view], step.selected().empty() ? 0 : 1);
      found.selection.columns[view].push_back(step.selected());
      const double to_unit = step.selected().empty() ? 0 : 1 / length(variate);
      append_columns(earlier, to_unit * variate);
      append_columns(directions, to_unit * straight);
    }
    return true;
  }

 private:
  void each(Index count, Index work, const std::function<void(Index)>& task) const {
    if (count > 1 && work > kSharedWork) return workers_.each(count, task);
    for (Index i = 0; i < count; ++i) task(i);
  }

  /// Scaled to length 1 before it is deflated, so that rounding is not blown up into a target.
  Vector target_of(const Attempt& own, Index view, const Vector& wanted) const {
    const double size = length(wanted);
    return size > 0 ? deflated(own.path->earlier[view], wanted / size) : wanted;
  }

  void update_weights(Index view, const std::vector<Attempt*>& active) const {
    const SelectableColumns& columns = *views_[view];
    std::vector<Vector> targets(active.size());
    std::vector<char> screened(active.size());
    Index noted = 0;
    for (const Attempt* own : active) noted += own->steps[view].noted();
    each(count_of(active), noted * columns.rows(), [&](Index i) {
      Attempt& own = *active[i];
      targets[i] =
          target_of(own, view, links_.sum(view, [&](Index other) { return own.variates[other]; }));
      screened[i] = own.steps[view].step_screened(targets[i], workers_);
    });
    Indices rest;
    Matrix together(columns.rows(), 0);
    for (Index i = 0; i < count_of(active); ++i) {
      if (screened[i]) continue;
      rest.push_back(i);
      append_columns(together, targets[i]);
    }
    if (rest.empty()) return;
    const Matrix products = columns.adjoint(together, workers_);
    each(count_of(rest), 20 * products.size(), [&](Index j) {
      Attempt& own = *active[rest[j]];
      if (own.steps[view].step(targets[rest[j]], products.col(j))) return;
      // Nothing in the view follows the target, so any other will do. If nothing follows that
      // either, the view has run out.
      const Vector other = target_of(own, view, Random(view).matrix(columns.rows(), 1));
      own.steps[view].step(other, columns.adjoint(other, workers_));
    });
  }

  void update_variates(Index view, const std::vector<Attempt*>& active) const {
    const SelectableColumns& columns = *views_[view];
    Matrix dense(columns.cols(), 0);
    Indices places;
    Index selected = 0;
    for (const Attempt* own : active) {
      places.push_back(dense.cols());
      selected += count_of(own->steps[view].selected());
      if (!own->steps[view].selects_few()) append_columns(dense, own->steps[view].direction());
    }
    const Matrix together = dense.cols() > 0 ? columns.apply(dense, workers_) : Matrix();
    each(count_of(active), selected * columns.rows(), [&](Index i) {
      Attempt& own = *active[i];
      const SoftThreshold& step = own.steps[view];
      const Vector plain = step.selects_few() ? step.variate(workers_) : together.col(places[i]);
      own.move(view, deflated(own.path->earlier[view], plain));
    });
  }

  const Links& links_;
  const ByView<const SelectableColumns*>& views_;
  const SelectionRule& rule_;
  Workers& workers_;
};

}  // namespace

std::vector<Components> select_columns(const Eigenproblem& problem, const SelectionRule& rule,
                                       const std::vector<Indices>& candidates, Workers& workers) {
  const Selector selector(problem, rule, workers);
  const SelectionStart start(problem, workers);
  std::vector<Path> paths(candidates.size(), selector.empty_path());
  // A start's sign is arbitrary. Weights of one sign depend on it, so both are tried.
  const Index signs = rule.nonnegative ? 2 : 1;
  bool has_more = true;
  for (Index j = 0; j < problem.count && has_more; ++j) {
    workers.report("selecting columns", real(j) / real(problem.count));
    std::vector<ByView<Vector>> starts(j == 0 ? 1 : paths.size());
    workers.views(count_of(starts), starts.size() > 1,
                  [&](Index i) { starts[i] = start.variates(paths[i].earlier, workers); });
    auto attempts = collect(count_of(paths) * signs, [&](Index number) {
      const Index i = number / signs;
      return selector.attempt(paths[i], candidates[i], starts[j == 0 ? 0 : i],
                              number % signs == 0 ? 1 : -1);
    });
    selector.converge(attempts);
    for (auto first = attempts.begin(); first != attempts.end(); first += signs) {
      const auto best = std::max_element(first, first + signs, [&](auto& a, auto& b) {
        return selector.root_of(a) < selector.root_of(b);
      });
      has_more = selector.accept(*best) && has_more;
    }
  }
  return collect(count_of(paths), [&](Index i) { return std::move(paths[i].found); });
}

}  // namespace orkcca::detail
