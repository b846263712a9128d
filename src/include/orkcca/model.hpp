#pragma once

#include <filesystem>
#include <iosfwd>

#include "orkcca/blocks.hpp"
#include "orkcca/options.hpp"

namespace orkcca {

namespace detail {
struct Fitted;

/// What Python's containers were like, so that it can answer in kind.
struct Containers {
  bool flat_y = false;            ///< Y was one-dimensional.
  bool numbered_columns = false;  ///< X's column names stand for labels that were not text.
};
}  // namespace detail

/// A fitted CCA, ORCCA or ORKCCA. It never changes: copies are cheap and threads may share one.
class ORKCCA_API Model {
 public:
  explicit Model(std::shared_ptr<const detail::Fitted> fitted) : fitted_(std::move(fitted)) {}

  /// The variates of rows of X, one column per pair.
  RowMatrix transform(const Data& x, const Run& run = {}) const { return apply(0, false, x, run); }
  RowMatrix transform_y(const Data& y, const Run& run = {}) const {
    return apply(1, false, y, run);
  }

  /// Y in its own units, by least squares on X's variates.
  RowMatrix predict(const Data& x, const Run& run = {}) const { return apply(0, true, x, run); }
  RowMatrix predict_x(const Data& y, const Run& run = {}) const { return apply(1, true, y, run); }

  /// The mean Pearson correlation of the pairs on these rows.
  double score(const Data& x, const Data& y, const Run& run = {}) const;

  /// Whether these are the training rows, in any order, as far as their number, their means and
  /// the pairs' correlations tell.
  bool was_fitted_on(const Data& x, const Data& y, const Run& run = {}) const;

  const Options& options() const;
  Index n_components() const;
  Index n_samples() const;
  /// The route that the fit took.
  const std::string& solver() const;
  /// Whether even unrelated views would correlate near 1 on the training rows.
  bool is_loose() const;
  /// Empty unless the fit is loose at a regularization or gamma that was given.
  const std::string& overfit_warning() const;
  /// What the fit used, whether it was given or chosen from the data.
  PerView<double> regularization() const;
  PerView<bool> scale() const;
  /// Empty for a view whose kernel has no width.
  PerView<std::optional<double>> gamma() const;
  /// The share of each centred kernel's trace that the landmarks left out; 0 for an exact fit.
  PerView<double> kernel_left_out() const;
  const std::vector<std::string>& x_names() const;
  const std::vector<std::string>& y_names() const;

  // These are views into the model, and keep it alive.
  VectorView correlations() const { return vector(0, Field::correlations); }
  VectorView eigenvalues() const { return vector(0, Field::eigenvalues); }
  VectorView x_mean() const { return vector(0, Field::mean); }
  VectorView y_mean() const { return vector(1, Field::mean); }
  VectorView x_std() const { return vector(0, Field::deviation); }
  VectorView y_std() const { return vector(1, Field::deviation); }
  VectorView x_variate_std() const { return vector(0, Field::variate_deviation); }
  VectorView y_variate_std() const { return vector(1, Field::variate_deviation); }
  /// The correlation of each column with its own view's variates.
  MatrixView x_loadings() const { return matrix(0, Field::loadings); }
  MatrixView y_loadings() const { return matrix(1, Field::loadings); }
  /// The correlation of each column with the other view's variates.
  MatrixView x_cross_loadings() const { return matrix(0, Field::cross_loadings); }
  MatrixView y_cross_loadings() const { return matrix(1, Field::cross_loadings); }
  /// Linear models only: transform(x) is (x - x_mean) x_weights.
  MatrixView x_weights() const { return matrix(0, Field::weights); }
  MatrixView y_weights() const { return matrix(1, Field::weights); }
  /// Linear models only: sqrt(eigenvalue) of every pair, also those beyond n_components, and the
  /// views' ranks. Significance tests need them. The first is empty unless the model is CCA.
  VectorView all_correlations() const { return vector(0, Field::all_correlations); }
  PerView<Index> ranks() const;

  /// Replaces the file only once the new one is whole.
  void save(const std::filesystem::path& path) const;
  void save(std::ostream& stream) const;

  const detail::Fitted& fitted() const { return *fitted_; }

 private:
  enum class Field {
    correlations,
    eigenvalues,
    all_correlations,
    mean,
    deviation,
    variate_deviation,
    loadings,
    cross_loadings,
    weights
  };
  struct Span {
    const double* values;
    Index rows, cols;
  };

  Span field(int view, Field field) const;
  void apply(int view, bool predict, const Data& rows, const detail::Allocate&, const Run&) const;

  MatrixView matrix(int view, Field name) const {
    const Span span = field(view, name);
    return {span.values, span.rows, span.cols, fitted_};
  }
  VectorView vector(int view, Field name) const {
    const Span span = field(view, name);
    return {span.values, span.rows, 1, fitted_};
  }
  RowMatrix apply(int view, bool predict, const Data& rows, const Run& run) const {
    RowMatrix result;
    apply(view, predict, rows, detail::into(result), run);
    return result;
  }

  std::shared_ptr<const detail::Fitted> fitted_;
};

ORKCCA_API Model fit(const Data& x, const Data& y, const Options& options, const Run& run = {});

ORKCCA_API Model load(const std::filesystem::path& path);
ORKCCA_API Model load(std::istream& stream);

namespace detail {
/// The file format without the refusal of callable kernels, for callers that carry those along.
ORKCCA_API std::string to_bytes(const Model& model);
ORKCCA_API Model model_from_bytes(std::string_view bytes, const PerView<KernelFunction>& kernels);

ORKCCA_API Containers containers_of(const Model& model);
ORKCCA_API Model with_containers(const Model& model, const Containers& containers);
}  // namespace detail

}  // namespace orkcca
