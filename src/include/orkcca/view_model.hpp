#pragma once

#include "orkcca/blocks.hpp"
#include "orkcca/workspace.hpp"

namespace orkcca {

namespace detail {
struct Fitted;

/// Numbers within a Fitted, column by column.
struct Span {
  const double* values;
  Index rows, cols;
};

/// From a view's rows to its variates or the other view's columns, or from its variates back.
enum class Mapping { transform, predict, inverse };

ORKCCA_API void apply(const Fitted& fitted, Index view, Mapping mapping, const Data& rows,
                      const std::optional<Data>& confounds, const Allocate&, const Run&);
inline RowMatrix apply(const Fitted& fitted, Index view, Mapping mapping, const Data& rows,
                       const std::optional<Data>& confounds, const Run& run) {
  RowMatrix result;
  apply(fitted, view, mapping, rows, confounds, into(result), run);
  return result;
}
ORKCCA_API void apply_into(const Fitted& fitted, Index view, bool predict, const InputBuffer& rows,
                           const InputBuffer* confounds, const OutputBuffer& out, Workspace&);
}  // namespace detail

/// One view's part of a Model. It keeps the model alive, and so do its matrices.
class ORKCCA_API ViewModel {
 public:
  /// The variates of rows of this view, one column per component.
  RowMatrix transform(const Data& rows, const Run& run = {}) const {
    return detail::apply(*fitted_, view_, detail::Mapping::transform, rows, {}, run);
  }
  /// The same for a model that was fitted with confounds.
  RowMatrix transform(const Data& rows, const Data& confounds, const Run& run = {}) const {
    return detail::apply(*fitted_, view_, detail::Mapping::transform, rows, confounds, run);
  }
  /// The view's columns, by least squares on its own variates. Not for MultiCCA.
  RowMatrix inverse_transform(const Data& variates, const std::optional<Data>& confounds = {},
                              const Run& run = {}) const {
    return detail::apply(*fitted_, view_, detail::Mapping::inverse, variates, confounds, run);
  }

  /// As transform() but for rounding, a row at a time. If a row is refused, `out` holds the
  /// results of those before it and is otherwise unchanged.
  void transform_into(const InputBuffer& rows, const OutputBuffer& out, Workspace& space) const {
    detail::apply_into(*fitted_, view_, false, rows, nullptr, out, space);
  }
  /// The confounds have the columns of the fit. A level is its position among its column's, as
  /// Model::confound_names() lists them.
  void transform_into(const InputBuffer& rows, const InputBuffer& confounds,
                      const OutputBuffer& out, Workspace& space) const {
    detail::apply_into(*fitted_, view_, false, rows, &confounds, out, space);
  }
  /// The same for the other view's columns, as Model::predict() gives them. Not for MultiCCA.
  void predict_into(const InputBuffer& rows, const OutputBuffer& out, Workspace& space) const {
    detail::apply_into(*fitted_, view_, true, rows, nullptr, out, space);
  }
  void predict_into(const InputBuffer& rows, const InputBuffer& confounds, const OutputBuffer& out,
                    Workspace& space) const {
    detail::apply_into(*fitted_, view_, true, rows, &confounds, out, space);
  }

  const std::vector<std::string>& column_names() const;
  Index rank() const;
  /// What the fit used, whether it was given or chosen from the data.
  double regularization() const;
  bool scale() const;
  /// Empty unless the view has a kernel with a width.
  std::optional<double> gamma() const;
  /// The share of the centred kernel's trace that the landmarks left out; 0 for an exact fit.
  double kernel_left_out() const;
  /// Whether the variates are linear in the columns, and not made through a kernel.
  bool has_weights() const;
  /// For each component of a sparse fit, the positions of the columns that it selected, ascending.
  /// Empty for other fits, and for a view with a kernel.
  const std::vector<std::vector<Index>>& selected() const;

  // Of the training rows, weighted. All but the mean are of their residuals.
  VectorView mean() const { return as<VectorView>(Field::mean); }
  VectorView std() const { return as<VectorView>(Field::deviation); }
  VectorView variate_std() const { return as<VectorView>(Field::variate_deviation); }
  /// transform(rows) is (rows - mean) weights. Confounds first take from the rows their distance
  /// from Model::confound_means(), times the transpose of confound_coefficients().
  MatrixView weights() const { return as<MatrixView>(Field::weights); }
  /// A row for each column, and a column for each of Model::confound_names().
  Table confound_coefficients() const;
  /// The correlation of each column with this view's variates, or with those of another.
  MatrixView loadings() const { return loadings(view_); }
  MatrixView loadings(Index other_view) const {
    return as<MatrixView>(Field::loadings, other_view);
  }
  /// Of this view's variates with each view's: a row per component, a column per view.
  MatrixView correlations() const { return as<MatrixView>(Field::correlations); }

 private:
  friend class Model;
  enum class Field { mean, deviation, variate_deviation, weights, loadings, correlations };

  ViewModel(std::shared_ptr<const detail::Fitted> fitted, Index view)
      : fitted_(std::move(fitted)), view_(view) {}

  detail::Span field(Field name, Index other_view) const;
  template <class View>
  View as(Field name, Index other_view = 0) const {
    const detail::Span span = field(name, other_view);
    return {span.values, span.rows, span.cols, fitted_};
  }

  std::shared_ptr<const detail::Fitted> fitted_;
  Index view_;
};

}  // namespace orkcca
