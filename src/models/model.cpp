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

}  // namespace

void Model::apply(int view, bool predict, const Data& rows, const Allocate& allocate,
                  const Run& run) const {
  require_like_training(*fitted_, view, rows);
  const FittedView& own = fitted_->views[view];
  const Index width = (predict ? own.to_other_view : own.to_variates).outputs();
  require_memory(real(rows.rows()) * real(width), "the result", "pass fewer rows at a time");
  double* out = allocate(rows.rows(), width);
  prefer_huge_pages(out, rows.rows() * width);
  Workers workers(run);
  own.to_variates.apply(rows, kViewName[view], out, workers,
                        predict ? &own.to_other_view : nullptr);
}

double Model::score(const Data& x, const Data& y, const Run& run) const {
  require_paired(x, y);
  require(x.rows() > 1, "a correlation needs at least 2 rows; got 1 sample");
  require_like_training(*fitted_, 0, x);
  require_like_training(*fitted_, 1, y);
  Workers workers(run);
  return paired_correlations(fitted_->views.x.to_variates.apply(x, "X", workers),
                             fitted_->views.y.to_variates.apply(y, "Y", workers))
      .mean();
}

bool detail::has_flat_y(const Model& model) { return model.fitted().flat_y; }

Model detail::with_flat_y(const Model& model) {
  Fitted fitted = model.fitted();
  fitted.flat_y = true;
  return Model(std::make_shared<const Fitted>(std::move(fitted)));
}

const Options& Model::options() const { return fitted_->options; }
Index Model::n_components() const { return fitted_->correlations.size(); }
Index Model::n_samples() const { return fitted_->rows; }
const std::string& Model::solver() const { return fitted_->solver; }
const std::string& Model::overfit_warning() const { return fitted_->overfit_warning; }
const Names& Model::x_names() const { return fitted_->views.x.names; }
const Names& Model::y_names() const { return fitted_->views.y.names; }
PerView<Index> Model::ranks() const { return {fitted_->views.x.rank, fitted_->views.y.rank}; }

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
