#pragma once

#include <filesystem>
#include <iosfwd>

#include "orkcca/dataset.hpp"
#include "orkcca/options.hpp"
#include "orkcca/view_model.hpp"

namespace orkcca {

namespace detail {
/// What Python's containers were like, so that it can answer in kind.
struct Containers {
  bool flat_y = false;            ///< Y was one-dimensional.
  bool numbered_columns = false;  ///< X's column names stand for labels that were not text.
};
}  // namespace detail

/// A fitted model of any kind. It never changes: copies are cheap and threads may
/// share one. Its vectors and matrices are views into it, and keep it alive.
class ORKCCA_API Model {
 public:
  explicit Model(std::shared_ptr<const detail::Fitted> fitted) : fitted_(std::move(fitted)) {}

  const Options& options() const;
  Index n_components() const;
  /// The training rows whose weight was not 0.
  Index n_samples() const;
  /// How many rows they count for: the larger of their weights' sum and their effective number.
  double total_weight() const;
  /// One for each column of numbers and each level. Empty if the fit had no confounds.
  std::vector<std::string> confound_names() const;
  VectorView confound_means() const { return vector(Field::confound_means); }
  /// The route that the fit took.
  const std::string& solver() const;
  /// Whether even unrelated views would correlate near 1 on the training rows.
  bool is_loose() const;
  /// Empty unless the fit is loose at a regularization or gamma that was given.
  const std::string& overfit_warning() const;
  /// The sweeps that each component of a sparse fit took. Empty for other fits.
  const std::vector<Index>& n_iterations() const;
  /// Empty unless max_iter stopped a sparse fit.
  const std::string& convergence_warning() const;
  /// Of each component on the training rows. For several views, the weighted mean over the links.
  VectorView correlations() const { return vector(Field::correlations); }
  VectorView eigenvalues() const { return vector(Field::eigenvalues); }

  /// Labels count as one, the last.
  Index n_views() const;
  bool has_labels() const;
  /// Those of the Dataset, or X and Y.
  const std::vector<std::string>& view_names() const;
  ViewModel view(Index position) const;
  ViewModel view(const std::string& name) const;

  // A Dataset may hold any of the views by name, or else all of them in their order. It has
  // confounds if the fit had.

  /// The variates of each view in `data`.
  std::vector<RowMatrix> transform(const Dataset& data, const Run& run = {}) const {
    std::vector<RowMatrix> variates;
    for (const Index position : detail::positions(view_names(), data.names())) {
      const Data& rows = data[static_cast<Index>(variates.size())];
      variates.push_back(detail::apply(*fitted_, position, detail::Mapping::transform, rows,
                                       data.confounds(), run));
    }
    return variates;
  }
  /// What correlations() would be on these rows. Empty if no two of the views are linked. Views
  /// that are linked to labels alone, and come without them, are compared with one another.
  std::vector<double> correlations_on(const Dataset& data, const Run& run = {}) const;
  /// Their mean.
  double score(const Dataset& data, const Run& run = {}) const;
  /// Whether these are the training rows, in any order, as far as their number, their means and
  /// the components' correlations tell.
  bool was_fitted_on(const Dataset& data, const Run& run = {}) const;

  /// Replaces the file only once the new one is whole.
  void save(const std::filesystem::path& path) const;
  void save(std::ostream& stream) const;

  // The short forms for two views: X is view(0) and Y is view(1).

  RowMatrix transform(const Data& x, const Run& run = {}) const {
    return view(0).transform(x, run);
  }
  RowMatrix transform_y(const Data& y, const Run& run = {}) const {
    return view(1).transform(y, run);
  }
  /// Y in its own units, by least squares on X's variates. Not for MultiCCA.
  RowMatrix predict(const Data& x, const Run& run = {}) const { return predicted(0, x, {}, run); }
  RowMatrix predict_x(const Data& y, const Run& run = {}) const { return predicted(1, y, {}, run); }
  /// With confounds, whose effect on the other view is part of the prediction.
  RowMatrix predict(const Data& x, const Data& confounds, const Run& run = {}) const {
    return predicted(0, x, confounds, run);
  }
  RowMatrix predict_x(const Data& y, const Data& confounds, const Run& run = {}) const {
    return predicted(1, y, confounds, run);
  }
  double score(const Data& x, const Data& y, const Run& run = {}) const;
  /// X, by least squares on its own variates.
  RowMatrix inverse_transform(const Data& u, const Run& run = {}) const {
    return view(0).inverse_transform(u, {}, run);
  }
  /// For real-time loops. ViewModel has these for any view, and with confounds.
  void transform_into(const InputBuffer& x, const OutputBuffer& out, Workspace& space) const {
    detail::apply_into(*fitted_, 0, false, x, nullptr, out, space);
  }
  void predict_into(const InputBuffer& x, const OutputBuffer& out, Workspace& space) const {
    detail::apply_into(*fitted_, 0, true, x, nullptr, out, space);
  }
  /// For a linear model, predict(x) is x coefficients()' + intercept()', with any confounds at
  /// their means. There is a row for each column of Y.
  Table coefficients(const Run& run = {}) const;
  Table intercept() const;

  PerView<double> regularization() const { return both(&ViewModel::regularization); }
  PerView<bool> scale() const { return both(&ViewModel::scale); }
  PerView<std::optional<double>> gamma() const { return both(&ViewModel::gamma); }
  PerView<double> kernel_left_out() const { return both(&ViewModel::kernel_left_out); }
  PerView<Index> ranks() const { return both(&ViewModel::rank); }
  const std::vector<std::string>& x_names() const;
  const std::vector<std::string>& y_names() const;
  VectorView x_mean() const { return view(0).mean(); }
  VectorView y_mean() const { return view(1).mean(); }
  VectorView x_std() const { return view(0).std(); }
  VectorView y_std() const { return view(1).std(); }
  VectorView x_variate_std() const { return view(0).variate_std(); }
  VectorView y_variate_std() const { return view(1).variate_std(); }
  MatrixView x_loadings() const { return view(0).loadings(); }
  MatrixView y_loadings() const { return view(1).loadings(); }
  MatrixView x_cross_loadings() const { return view(0).loadings(1); }
  MatrixView y_cross_loadings() const { return view(1).loadings(0); }
  MatrixView x_weights() const { return view(0).weights(); }
  MatrixView y_weights() const { return view(1).weights(); }
  /// The correlation of every pair, also those beyond n_components. Empty unless the model is CCA.
  VectorView all_correlations() const { return vector(Field::all_correlations); }

  const detail::Fitted& fitted() const { return *fitted_; }

 private:
  friend class Workspace;
  enum class Field { correlations, eigenvalues, all_correlations, confound_means };

  RowMatrix predicted(Index from, const Data& rows, const std::optional<Data>& confounds,
                      const Run& run) const {
    return detail::apply(*fitted_, from, detail::Mapping::predict, rows, confounds, run);
  }
  detail::Span field(Field name) const;
  VectorView vector(Field name) const {
    const detail::Span span = field(name);
    return {span.values, span.rows, 1, fitted_};
  }
  template <class T>
  PerView<T> both(T (ViewModel::*of)() const) const {
    return {(view(0).*of)(), (view(1).*of)()};
  }

  std::shared_ptr<const detail::Fitted> fitted_;
};

/// Only MultiCcaOptions take other than two views.
ORKCCA_API Model fit(const Dataset& data, const Options& options, const Run& run = {});
ORKCCA_API Model fit(const Data& x, const Data& y, const Options& options, const Run& run = {});

ORKCCA_API Model load(const std::filesystem::path& path);
ORKCCA_API Model load(std::istream& stream);

namespace detail {
/// The file format without the refusal of callable kernels, for callers that carry those along: one
/// function for each view, empty where it has none.
ORKCCA_API std::string to_bytes(const Model& model);
ORKCCA_API Model model_from_bytes(std::string_view bytes,
                                  const std::vector<KernelFunction>& kernels);
ORKCCA_API std::vector<KernelFunction> kernel_functions(const Model& model);

/// Model::score() from the variates of the views, for callers that work those out elsewhere.
ORKCCA_API double score_variates(const Model& model, const Dataset& variates, const Run& run);

ORKCCA_API Containers containers_of(const Model& model);
ORKCCA_API Model with_containers(const Model& model, const Containers& containers);
}  // namespace detail

}  // namespace orkcca
