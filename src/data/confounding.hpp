#pragma once

#include "data/design.hpp"

namespace orkcca::detail {

/// What a fit has learnt of its confounds. Without any, the design is empty.
struct Confounding {
  Design design;
  Vector center;  ///< The training mean of the design's numbers.
  /// From the centred numbers to coordinates, in which the training rows' confounds are
  /// orthonormal.
  Matrix to_coordinates;
  ByView<Matrix> slopes;  ///< Of each view's columns, a row for each, on the coordinates.

  bool is_used() const { return !design.levels.empty(); }
  Index rank() const { return to_coordinates.cols(); }

  /// Refuses confounds that are missing or not wanted.
  void require_given(bool given) const;
  /// Refuses those too, and confounds unlike those of the fit. Of a level that no
  /// training row had, nothing is known: it is refused too, or else it is left in.
  enum class Unseen { refused, allowed };
  Matrix coordinates(const std::optional<Data>& confounds, Index rows, Unseen unseen,
                     Workers& workers) const;

  /// A view's rows less the effect of the confounds that have these coordinates. The training rows
  /// keep their mean.
  Data residuals(Index view, const Data& rows, const Matrix& coordinates,
                 const Workers& workers) const;
};

template <class Archive>
void fields(Archive& archive, Confounding& confounding) {
  archive(confounding.design, confounding.center, confounding.to_coordinates, confounding.slopes);
}

/// Refuses a view that has no deviation left.
void require_left_over(const Vector& before, const Vector& after, const std::string& label);

}  // namespace orkcca::detail
