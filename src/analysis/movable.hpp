#pragma once

#include "analysis/strata.hpp"

namespace orkcca::detail {

/// What explicit features are like.
enum class Form { plain, whitened };

/// A view's features in any order of the rows.
class Movable {
 public:
  /// With `strata`, which must outlive it, they are given freed of the confounds. Whitened ones
  /// come as whiten_as_freed() leaves them.
  Movable(RowMatrix features, Form form, const Strata* strata, Workers& workers);

  const RowMatrix& given() const { return given_; }
  /// Whitened features stay so, and the span of any last columns is kept.
  RowMatrix in_order(const Indices& order, Workers& workers) const;

 private:
  const Strata* strata_;
  RowMatrix given_, fixed_;
  Strata::Errors errors_;
  Matrix penalty_;  ///< I less the products of the given features, if those are whitened.
};

}  // namespace orkcca::detail
