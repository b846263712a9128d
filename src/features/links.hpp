#pragma once

#include "base/types.hpp"

namespace orkcca::detail {

/// Which views should agree: a symmetric matrix C of weights, scaled to a largest eigenvalue of 1.
/// No root of the eigenproblem is then over 1.
class Links {
 public:
  struct Link {
    Index a, b;  ///< a <= b
    double weight;
  };

  Links() = default;
  /// `weights` are symmetric and not negative, and connect all views.
  explicit Links(const Matrix& weights);
  /// 1 between all different views.
  static Links complete(Index views);

  Index views() const { return weights_.rows(); }
  double weight(Index a, Index b) const { return weights_(a, b); }
  /// Those that are not 0.
  const std::vector<Link>& all() const { return all_; }
  /// Whether this is the problem of two views, which has solvers of its own.
  bool is_pair() const { return views() == 2 && all_.size() == 1; }
  /// Whether all different views are linked alike, and none to itself.
  bool is_complete() const {
    return weights_.trace() == 0 &&
           (weights_.array() == weight(0, 1)).count() == views() * (views() - 1);
  }
  /// Whether each view is linked to the last alone, as to labels.
  bool is_star() const {
    return weights_.topLeftCorner(views() - 1, views() - 1).isZero(0) &&
           weight(views() - 1, views() - 1) == 0;
  }
  /// C's eigenvector of eigenvalue 1.
  const Vector& perron_vector() const { return perron_vector_; }
  /// From 1 down to C's next eigenvalue.
  double spectral_gap() const { return spectral_gap_; }

  /// C z, where the views' rows are one above another.
  Matrix times(const Matrix& z) const;

  /// The sum over b of C(view, b) of(b).
  template <class Of>
  Matrix sum(Index view, const Of& of) const {
    Matrix total;
    for (Index b = 0; b < views(); ++b) {
      if (weight(view, b) == 0) continue;
      if (total.size() == 0) {
        total = weight(view, b) * of(b);
      } else {
        total += weight(view, b) * of(b);
      }
    }
    return total;
  }

  /// The weighted mean of of(i, j) over the links between among[i] and among[j], for i < j. Empty
  /// if there are none.
  template <class Of>
  Vector mean(const Indices& among, const Of& of) const {
    Vector total;
    double weights = 0;
    for (Index j = 0; j < count_of(among); ++j) {
      for (Index i = 0; i < j; ++i) {
        const double share = weight(among[i], among[j]);
        if (share == 0) continue;
        total = weights == 0 ? Vector(share * of(i, j)) : Vector(total + share * of(i, j));
        weights += share;
      }
    }
    return total / weights;
  }

 private:
  Matrix weights_;
  std::vector<Link> all_;
  Vector perron_vector_;
  double spectral_gap_ = 0;
};

}  // namespace orkcca::detail
