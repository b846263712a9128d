#include "orkcca/model.hpp"

#include "base/memory.hpp"
#include "models/fitted.hpp"
#include "models/score.hpp"

namespace orkcca {

using namespace detail;

namespace {

void require_like_training(const Fitted& fitted, int view, const Data& rows) {
  const FittedView& own = fitted.views[view];
  require_not_empty(rows, kViewName[view]);
  require_columns(kViewName[view], rows.cols(), rows.names(), own.mean.size(), own.names);
}

Vector correlations_on(const Fitted& fitted, const Data& x, const Data& y, Workers& workers) {
  require_paired(x, y);
  require(x.rows() > 1, "a correlation needs at least 2 rows; got 1 sample");
  require_like_training(fitted, 0, x);
  require_like_training(fitted, 1, y);
  return paired_correlations(fitted.views.x.to_variates.apply(x, "X", workers),
                             fitted.views.y.to_variates.apply(y, "Y", workers));
}

}  // namespace

void Model::apply(int view, bool predict, const Data& rows, const Allocate& allocate,
                  const Run& run) const {
  require_like_training(*fitted_, view, rows);
  const FittedView& own = fitted_->views[view];
  const Index width = (predict ? own.to_other_view : own.to_variates).outputs();
  Workers workers(run);
  require_memory(real(rows.rows()) * real(width), "the result", "pass fewer rows at a time",
                 workers);
  double* out = allocate(rows.rows(), width);
  prefer_huge_pages(out, rows.rows() * width);
  own.to_variates.apply(rows, kViewName[view], out, workers,
                        predict ? &own.to_other_view : nullptr);
}

double Model::score(const Data& x, const Data& y, const Run& run) const {
  Workers workers(run);
  return correlations_on(*fitted_, x, y, workers).mean();
}

bool Model::was_fitted_on(const Data& x, const Data& y, const Run& run) const {
  Workers workers(run);
  for (const int view : kViews) {
    const Data& rows = view == 0 ? x : y;
    require_like_training(*fitted_, view, rows);
    if (!Columns::of(rows, kViewName[view], workers)
             .matches(fitted_->rows, fitted_->views[view].mean)) {
      return false;
    }
  }
  // Standardised tables all have the same means. The margin is for landmarks in single precision.
  return (correlations_on(*fitted_, x, y, workers) - fitted_->correlations).cwiseAbs().maxCoeff() <
         1e-5;
}

Containers detail::containers_of(const Model& model) { return model.fitted().containers; }

Model detail::with_containers(const Model& model, const Containers& containers) {
  Fitted fitted = model.fitted();
  fitted.containers = containers;
  return Model(std::make_shared<const Fitted>(std::move(fitted)));
}

const Options& Model::options() const { return fitted_->options; }
Index Model::n_components() const { return fitted_->correlations.size(); }
Index Model::n_samples() const { return fitted_->rows; }
const std::string& Model::solver() const { return fitted_->solver; }
bool Model::is_loose() const { return fitted_->loose; }
const Names& Model::x_names() const { return fitted_->views.x.names; }
const Names& Model::y_names() const { return fitted_->views.y.names; }
PerView<Index> Model::ranks() const { return {fitted_->views.x.rank, fitted_->views.y.rank}; }

const std::string& Model::overfit_warning() const {
  static const std::string none, warning =
                                     "at this regularization and, for a kernel, this gamma, even "
                                     "unrelated views would correlate near 1 on the training "
                                     "rows, so the training correlations mean little; judge the "
                                     "model on new rows, by their held-out correlation";
  // Very wide views are loose even at the best penalty, and the defaults need no second look.
  return fitted_->loose && !Settings(fitted_->options).is_automatic() ? warning : none;
}

PerView<bool> Model::scale() const { return {fitted_->views.x.scaled, fitted_->views.y.scaled}; }

PerView<double> Model::regularization() const {
  return {fitted_->views.x.regularization, fitted_->views.y.regularization};
}

PerView<double> Model::kernel_left_out() const {
  return {fitted_->views.x.left_out, fitted_->views.y.left_out};
}

PerView<std::optional<double>> Model::gamma() const {
  PerView<std::optional<double>> widths;
  for (const int view : kViews) {
    const auto& basis = fitted_->views[view].to_variates.projection().basis;
    if (basis) widths[view] = basis->kernel().spec.gamma;
  }
  return widths;
}

Model::Span Model::field(int view, Field field) const {
  const auto span = [](const auto& dense) {
    return Span{dense.data(), dense.rows(), dense.cols()};
  };
  const FittedView& own = fitted_->views[view];
  switch (field) {
    case Field::correlations:
      return span(fitted_->correlations);
    case Field::eigenvalues:
      return span(fitted_->eigenvalues);
    case Field::all_correlations:
      return span(fitted_->all_correlations);
    case Field::mean:
      return span(own.mean);
    case Field::deviation:
      return span(own.deviation);
    case Field::variate_deviation:
      return span(own.variate_deviation);
    case Field::loadings:
      return span(own.loadings);
    case Field::cross_loadings:
      return span(own.cross_loadings);
    case Field::weights:
      break;
  }
  const Projection& projection = own.to_variates.projection();
  require(!projection.basis, "a kernel model has no weights on the columns; see its loadings");
  return span(projection.weights);
}

}  // namespace orkcca
