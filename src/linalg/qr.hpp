#pragma once

#include "base/workers.hpp"
#include "linalg/strided.hpp"

namespace orkcca::detail {

/// b = Q b, or Q' b, where Q is the product of the Householder reflectors stored in LAPACK's form.
void apply_reflectors(const Eigen::Ref<const Matrix>& packed, const double* tau, bool transposed,
                      Out b, Workers& workers);

/// a = Q R by Householder reflections, for columns of any magnitude.
class Qr {
 public:
  Qr(Matrix a, Workers& workers);

  /// With column pivoting, which stops once no column has more than `negligible` left. The Q of the
  /// result spans what was found; its R refers to the pivoted order.
  static Qr revealing_rank(Matrix a, double negligible, Workers& workers);

  Index rank() const { return tau_.size(); }
  Matrix r() const;
  /// The first rank() columns of Q, signed to make R's diagonal positive.
  Matrix thin_q(Workers& workers) const;
  /// b = Q' b with the whole, square Q.
  void rotate(Out b, Workers& workers) const;

 private:
  Qr() = default;
  Vector signs() const;

  Matrix packed_;
  Vector tau_;
};

}  // namespace orkcca::detail
