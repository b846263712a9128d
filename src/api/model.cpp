#include "orkcca/model.hpp"

#include "analysis/score.hpp"
#include "base/memory.hpp"
#include "linalg/products.hpp"

namespace orkcca {

using namespace detail;

namespace {

template <class Dense>
Span span_of(const Dense& dense) {
  return {dense.data(), dense.rows(), dense.cols()};
}

void require_view(const Fitted& fitted, Index position) {
  require(position >= 0 && position < count_of(fitted.views), "the model has no view ", position,
          "; it has ", fitted.views.size(), " views");
}

double score_of(const Fitted& fitted, const Indices& positions, const ByView<Matrix>& variates) {
  const Vector correlations = mean_correlations(fitted, positions, variates);
  require(correlations.size() > 0, "a score needs two views that are linked, and none of those ",
          "given is linked to ", fitted.settings.views[positions[0]].label);
  return correlations.mean();
}

/// The weights of X, which must have some.
const Projection& linear_x(const Fitted& fitted) {
  fitted.require_pair();
  const Projection& x = fitted.views[0].to_variates.projection();
  require(!x.basis, "a kernel model has no coefficients on the columns of X");
  return x;
}

Data like_variates(const Fitted& fitted, Index view, const Data& given) {
  const Data variates = given.called(view == 0 ? "U" : "V");
  require_not_empty(variates);
  require(variates.cols() == fitted.correlations.size(), variates.label(), " has ", variates.cols(),
          " columns for the model's ", fitted.correlations.size(), " pairs");
  return variates;
}

}  // namespace

void detail::apply(const Fitted& fitted, Index view, Mapping mapping, const Data& rows,
                   const std::optional<Data>& confounds, const Allocate& allocate, const Run& run) {
  require_view(fitted, view);
  const bool inverse = mapping == Mapping::inverse, to_columns = mapping != Mapping::transform;
  if (to_columns) fitted.require_pair();
  const Data checked = (inverse ? like_variates : like_training)(fitted, view, rows);
  const Index target = inverse ? view : 1 - view;
  const Projector& first = inverse ? fitted.regression(view, view) : fitted.views[view].to_variates;
  const Projector* then = mapping == Mapping::predict ? &fitted.regression(view, target) : nullptr;
  const Index width = (then ? *then : first).outputs();
  Workers workers(run);
  require_memory(real(rows.rows()) * real(width), "the result", "pass fewer rows at a time",
                 workers);
  const Confounding& known = fitted.confounding;
  const Matrix coordinates =
      known.coordinates(confounds, rows.rows(), Confounding::Unseen::refused, workers);
  double* out = allocate(rows.rows(), width);
  prefer_huge_pages(out, rows.rows() * width);
  first.apply(inverse ? checked : known.residuals(view, checked, coordinates, workers), coordinates,
              out, workers, then);
  if (!to_columns || known.rank() == 0) return;
  add_product(1, coordinates, known.slopes[target].transpose(),
              {out, rows.rows(), width, width, true}, workers);
}

Table Model::coefficients(const Run& run) const {
  const Matrix& weights = linear_x(*fitted_).weights;
  const Matrix& slopes = fitted_->regression(0, 1).projection().weights;
  Workers workers(run);
  require_memory(2 * real(slopes.cols()) * real(weights.rows()), "the table of coefficients",
                 "use predict, which never forms them", workers);
  Table table{slopes.cols(), weights.rows(), std::vector<double>(slopes.cols() * weights.rows())};
  add_product(1, slopes.transpose(), weights.transpose(),
              {table.values.data(), table.rows, table.cols, table.rows}, workers);
  return table;
}

Table Model::intercept() const {
  const Index cols = linear_x(*fitted_).weights.rows();
  const Run run{1};
  Workers workers(run);
  const RowMatrix at_zero =
      fitted_->views[0].to_variates.apply(RowMatrix(RowMatrix::Zero(1, cols)), workers);
  return to_table(fitted_->regression(0, 1).apply(at_zero, workers).transpose());
}

Table ViewModel::confound_coefficients() const {
  const Confounding& known = fitted_->confounding;
  if (!known.is_used()) return {fitted_->views[view_].mean.size(), 0, {}};
  return to_table(known.slopes[view_] * known.to_coordinates.transpose());
}

const Names& ViewModel::column_names() const { return fitted_->views[view_].names; }
Index ViewModel::rank() const { return fitted_->views[view_].rank; }
double ViewModel::regularization() const { return fitted_->views[view_].regularization; }
bool ViewModel::scale() const { return fitted_->views[view_].scaled; }
double ViewModel::kernel_left_out() const { return fitted_->views[view_].left_out; }
bool ViewModel::has_weights() const {
  return !fitted_->views[view_].to_variates.projection().basis;
}

const std::vector<Indices>& ViewModel::selected() const {
  static const std::vector<Indices> none;
  return fitted_->selection.columns.empty() ? none : fitted_->selection.columns[view_];
}

std::optional<double> ViewModel::gamma() const {
  const auto& basis = fitted_->views[view_].to_variates.projection().basis;
  return basis ? basis->kernel().spec.gamma : std::nullopt;
}

Span ViewModel::field(Field name, Index other_view) const {
  const FittedView& own = fitted_->views[view_];
  switch (name) {
    case Field::mean:
      return span_of(own.mean);
    case Field::deviation:
      return span_of(own.deviation);
    case Field::variate_deviation:
      return span_of(own.variate_deviation);
    case Field::correlations:
      return span_of(own.correlations);
    case Field::loadings:
      require_view(*fitted_, other_view);
      return span_of(own.loadings[other_view]);
    case Field::weights:
      break;
  }
  require(has_weights(), "a kernel model has no weights on the columns of ",
          fitted_->settings.views[view_].label, "; see its loadings");
  return span_of(own.to_variates.projection().weights);
}

const Options& Model::options() const { return fitted_->settings.options; }
Index Model::n_components() const { return fitted_->correlations.size(); }
Index Model::n_samples() const { return fitted_->size.rows; }
double Model::total_weight() const { return fitted_->size.total(); }
Names Model::confound_names() const { return fitted_->confounding.design.labels(); }
Index Model::n_views() const { return count_of(fitted_->views); }
bool Model::has_labels() const { return fitted_->settings.has_labels(); }
const Indices& Model::n_iterations() const { return fitted_->selection.iterations; }
const std::string& Model::solver() const { return fitted_->solver; }
bool Model::is_loose() const { return fitted_->loose; }
const Names& Model::view_names() const { return fitted_->settings.view_names; }
const Names& Model::x_names() const { return fitted_->views[0].names; }
const Names& Model::y_names() const { return fitted_->views[1].names; }

ViewModel Model::view(Index position) const {
  require_view(*fitted_, position);
  return {fitted_, position};
}

ViewModel Model::view(const std::string& name) const {
  require(!name.empty(), "a view's name cannot be empty");
  if (name == kLabels && has_labels()) return {fitted_, n_views() - 1};
  return {fitted_, positions(view_names(), {name})[0]};
}

Span Model::field(Field name) const {
  return span_of(name == Field::correlations     ? fitted_->correlations
                 : name == Field::eigenvalues    ? fitted_->eigenvalues
                 : name == Field::confound_means ? fitted_->confounding.center
                                                 : fitted_->all_correlations);
}

const std::string& Model::overfit_warning() const {
  static const std::string none, warning =
                                     "at this regularization and, for a kernel, this gamma, even "
                                     "unrelated views would correlate near 1 on the training "
                                     "rows, so the training correlations mean little; judge the "
                                     "model on new rows, by their held-out correlation";
  // Very wide views are loose even at the best penalty, and the defaults need no second look.
  return fitted_->loose && !fitted_->settings.is_automatic() ? warning : none;
}

const std::string& Model::convergence_warning() const {
  static const std::string none, warning =
                                     "the selection did not converge within max_iter sweeps, so "
                                     "its columns and weights may still change; raise max_iter, "
                                     "or try another keep or fewer components";
  return fitted_->selection.converged ? none : warning;
}

std::vector<double> Model::correlations_on(const Dataset& data, const Run& run) const {
  Workers workers(run);
  const HeldOut held_out(*fitted_, data, workers);
  const Vector found =
      mean_correlations(*fitted_, held_out.positions, held_out.unit_variates(workers));
  return {found.begin(), found.end()};
}

double Model::score(const Dataset& data, const Run& run) const {
  Workers workers(run);
  const HeldOut held_out(*fitted_, data, workers);
  return score_of(*fitted_, held_out.positions, held_out.unit_variates(workers));
}

double detail::score_variates(const Model& model, const Dataset& variates, const Run& run) {
  Workers workers(run);
  const Dataset rows = counted(variates);
  const Adjustment adjustment(rows.rows(), weights_of(rows));
  const auto unit = [&](Index i) { return unit_columns(read_all(rows[i], workers), adjustment); };
  return score_of(model.fitted(), positions(model.view_names(), variates.names()),
                  collect(variates.size(), unit));
}

double Model::score(const Data& x, const Data& y, const Run& run) const {
  return score(Dataset{x.called("X"), y.called("Y")}, run);
}

bool Model::was_fitted_on(const Dataset& data, const Run& run) const {
  Workers workers(run);
  const HeldOut held_out(*fitted_, data, workers);
  const Indices& at = held_out.positions;
  for (Index i = 0; i < data.size(); ++i) {
    if (!Columns::of(held_out.rows[i], workers, held_out.adjustment.weights())
             .matches(fitted_->size.rows, fitted_->views[at[i]].mean))
      return false;
  }
  const Vector in_training = scored_links(*fitted_, at).mean(at, [&](Index i, Index j) {
    return fitted_->views[at[i]].correlations.col(at[j]);
  });
  // Standardised tables all have the same means. The margin is for landmarks in single precision.
  return ((mean_correlations(*fitted_, at, held_out.unit_variates(workers)) - in_training)
              .array()
              .abs() < 1e-5)
      .all();
}

std::vector<KernelFunction> detail::kernel_functions(const Model& model) {
  return collect(model.n_views(), [&](Index view) {
    return model.fitted().settings.views[view].kernel.value_or(Kernel{}).function;
  });
}

Containers detail::containers_of(const Model& model) { return model.fitted().containers; }

Model detail::with_containers(const Model& model, const Containers& containers) {
  Fitted fitted = model.fitted();
  fitted.containers = containers;
  return Model(std::make_shared<const Fitted>(std::move(fitted)));
}

}  // namespace orkcca
