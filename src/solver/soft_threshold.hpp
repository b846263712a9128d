// One view's step in a sparse fit: a = soft(F' t), for a target t of length 1.
#pragma once

#include "features/operator.hpp"

namespace orkcca::detail {

/// Fewer multiplications than this, read from memory, are not worth a second thread.
inline constexpr Index kSharedWork = 100'000;

/// Shrinks each product of a column with the target by the size of the largest that is not kept,
/// and scales them to length 1.
///
/// Targets soon change little, so a pass over all columns also notes those that come near to being
/// kept. Later steps read those alone, for as long as Cauchy and Schwarz show that no other can
/// pass the threshold. That is a safe screening rule: it changes no step's result.
class SoftThreshold {
 public:
  /// It keeps a reference to the view.
  SoftThreshold(const SelectableColumns& view, Index keep, bool nonnegative)
      : view_(&view), keep_(keep), nonnegative_(nonnegative), longest_(view.lengths.maxCoeff()) {}

  /// A step from the noted columns. False unless those are few, and sure to be enough.
  bool step_screened(const Vector& target, Workers& workers);
  /// A step from all of F' t. False, with nothing selected, if those are no more than rounding.
  bool step(const Vector& target, const Eigen::Ref<const Vector>& products);

  const Indices& selected() const { return selected_; }
  /// The weights of all columns.
  Vector direction() const;
  /// Whether reading the selected columns alone takes less time than a share in a product with all.
  bool selects_few() const { return are_few(selected_); }
  /// F a, from those alone.
  Vector variate(Workers& workers) const;
  /// About how many columns the next step will read, if it is screened.
  Index noted() const { return count_of(noted_); }

 private:
  bool are_few(const Indices& columns) const {
    return !view_->products && 3 * count_of(columns) <= view_->cols();
  }
  double size_of(double product) const { return nonnegative_ ? product : std::abs(product); }
  /// Notes the columns whose products are over `rest_`, and returns those products.
  Vector note(const Eigen::Ref<const Vector>& products);
  /// From the noted columns' products. False if the largest is rounding.
  bool shrink(const Vector& products);

  const SelectableColumns* view_;
  Index keep_;
  bool nonnegative_;
  double longest_;  ///< Of the columns.
  Indices selected_;
  Vector weights_;
  double threshold_ = 0;
  // From the last pass: its target, and a bound on the other columns' products.
  Indices noted_;
  Vector reference_;
  double rest_ = 0;
};

}  // namespace orkcca::detail
