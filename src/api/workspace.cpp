// A model's transforms and predictions a row at a time, in memory that is set aside beforehand.
#include "data/buffer.hpp"
#include "fit/fitted.hpp"
#include "kernels/row_kernel.hpp"
#include "simd/dispatch.hpp"

namespace orkcca {

using namespace detail;

namespace {

/// One view's part of a Workspace. It refers to the model.
class ViewRoom {
 public:
  ViewRoom(const Fitted& fitted, Index view, const Simd& simd)
      : simd_(simd),
        label_(fitted.settings.views[view].label),
        projection_(fitted.views[view].to_variates.projection()),
        confounding_(fitted.confounding),
        view_(view),
        is_plain_(!projection_.basis && !confounding_.is_used()),
        row_(fitted.views[view].mean.size()),
        variates_(projection_.weights.cols()),
        given_confounds_(confounding_.design.levels.size()),
        confounds_(confounding_.center.size()),
        coordinates_(confounding_.rank()) {
    if (projection_.basis) kernel_.emplace(*projection_.basis, simd);
    if (fitted.settings.is_multi()) return;
    const Projection& regression = fitted.regression(view, 1 - view).projection();
    slopes_ = regression.weights.transpose();
    intercept_ = -regression.offset - slopes_ * regression.center;
    prediction_.resize(intercept_.size());
  }

  /// The short way for one plain row of a linear model, whose product may take less time than
  /// apply() does to look at the shapes. False if it does not serve, or has something to refuse.
  bool try_one_row(bool predict, const InputBuffer& row, const OutputBuffer& out) {
    const Vector& result = predict ? prediction_ : variates_;
    if (!is_plain_ || !is_plain_vector(row, row_.size()) || !is_plain_vector(out, result.size()))
      return false;
    project(row, 0);
    if (predict) regress();
    return write_finite(result.data(), result.size(), out, 0, 1);
  }

  void apply(bool predict, const InputBuffer& given, const InputBuffer* confounds,
             const OutputBuffer& given_out) {
    const InputBuffer rows = oriented(given, row_.size());
    if (rows.cols != row_.size())
      refuse_shape(label_, rows.rows, rows.cols, rows.rows, row_.size());
    const Vector& result = predict ? prediction_ : variates_;
    const OutputBuffer out = shaped(given_out, "out", rows.rows, result.size());
    confounding_.require_given(confounds != nullptr);
    for (Index i = 0; i < rows.rows; ++i) {
      if (confounds || kernel_ || rows.col_stride != 1) {
        transform_copy(rows, confounds, i);
      } else {
        project(rows, i * rows.row_stride);
      }
      if (predict) regress();
      if (!write_row(result.data(), out, i)) refuse_values(rows, label_);
    }
  }

 private:
  template <class Scalar>
  void project(const Scalar* row) {
    simd_.project(RowProduct<Scalar>{row, projection_.center.data(), projection_.weights.data(),
                                     row_.size(), variates_.size(), projection_.offset.data(),
                                     variates_.data()});
  }

  void project(const InputBuffer& rows, Index first) {
    rows.is_float ? project(static_cast<const float*>(rows.data) + first)
                  : project(static_cast<const double*>(rows.data) + first);
  }

  /// y += a x, and v += a' u
  void add_times(const Matrix& a, const Vector& x, Vector& y) const {
    simd_.matrix_vector(
        {a.data(), a.rows(), a.cols(), a.rows(), x.data(), y.data(), nullptr, nullptr});
  }
  void add_transposed_times(const Matrix& a, const Vector& u, Vector& v) const {
    simd_.matrix_vector(
        {a.data(), a.rows(), a.cols(), a.rows(), nullptr, nullptr, u.data(), v.data()});
  }

  /// Leaves the negatives of the row's coordinates in the confounds.
  void transform_copy(const InputBuffer& rows, const InputBuffer* confounds, Index i) {
    read_row(rows, label_, i, row_.data());
    if (confounds) {
      const InputBuffer all = shaped(*confounds, "confounds", rows.rows, given_confounds_.size());
      read_row(all, confounds_label_, i, given_confounds_.data());
      confounding_.design.expand_row(given_confounds_, i, confounding_.center, confounds_);
      confounds_ = confounding_.center - confounds_;
    }
    if (coordinates_.size() > 0) {
      add_transposed_times(confounding_.to_coordinates, confounds_, coordinates_.setZero());
      add_times(confounding_.slopes[view_], coordinates_, row_);
    }
    if (kernel_) {
      add_transposed_times(projection_.weights, (*kernel_)(row_), variates_ = -projection_.offset);
    } else {
      project(row_.data());
    }
    if (projection_.confounded.size() > 0)
      add_transposed_times(projection_.confounded, coordinates_, variates_);
  }

  void regress() {
    add_times(slopes_, variates_, prediction_ = intercept_);
    if (coordinates_.size() > 0)
      add_times(confounding_.slopes[1 - view_], coordinates_ *= -1, prediction_);
  }

  const Simd& simd_;
  const std::string &label_, confounds_label_ = "confounds";
  const Projection& projection_;
  const Confounding& confounding_;
  Index view_;
  bool is_plain_;
  std::optional<RowKernel> kernel_;
  Matrix slopes_;  ///< Of the other view's columns, a row for each, on the variates.
  Vector intercept_;
  Vector row_, variates_, prediction_, given_confounds_, confounds_, coordinates_;
};

struct ModelRoom : Room {
  std::vector<ViewRoom> views;
};

}  // namespace

Workspace::Workspace(const Model& model) {
  const Run run{1};
  const Workers workers(run);
  auto room = std::make_unique<ModelRoom>();
  room->owner = model.fitted_;
  room->views.reserve(model.n_views());
  for (Index view = 0; view < model.n_views(); ++view)
    room->views.emplace_back(model.fitted(), view, simd_for(workers));
  room_ = std::move(room);
}

void detail::apply_into(const Fitted& fitted, Index view, bool predict, const InputBuffer& rows,
                        const InputBuffer* confounds, const OutputBuffer& out,
                        Workspace& workspace) {
  auto* room = static_cast<ModelRoom*>(workspace.room_for(&fitted));
  if (!room) throw InvalidInput("this workspace was not made for this model");
  if (predict) fitted.require_pair();
  ViewRoom& own = room->views[view];
  if (confounds || !own.try_one_row(predict, rows, out)) own.apply(predict, rows, confounds, out);
}

}  // namespace orkcca
