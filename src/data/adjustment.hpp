#pragma once

#include "base/workers.hpp"
#include "linalg/strided.hpp"

namespace orkcca::detail {

/// The projection H off a constant and any confounds, which comes before every analysis. Features
/// come as columns, as a Gram matrix or as cross-products, and it has a form for each.
class Adjustment {
 public:
  explicit Adjustment(Index rows) : confounds_(rows, 0) {}
  /// `confounds` are orthonormal and centred.
  explicit Adjustment(Matrix confounds) : confounds_(std::move(confounds)) {}

  Index rows() const { return confounds_.rows(); }
  /// The n by which means and covariances are divided, and regularizations multiplied.
  double total_weight() const { return real(rows()); }
  Index degrees_of_freedom() const { return rows() - 1 - confounds_.cols(); }
  const Matrix& confounds() const { return confounds_; }

  /// Takes each column's mean from it, and returns the means. An offset costs no digits, and a
  /// constant column becomes exactly 0.
  Vector center(Eigen::Ref<Matrix> columns) const;
  /// Takes the confounds' part from each column, and returns its coordinates in them.
  Matrix remove_confounds(Out columns, Workers& workers) const;
  /// columns = H columns
  void apply(Matrix& columns, Workers& workers) const;

  /// Centres the lower triangle of F'F, given the sums of F's columns. Returns their means.
  Vector center_products(Eigen::Ref<Matrix> products, const Vector& sums) const;
  /// The same for all of Fa'Fb.
  void center_products(Matrix& products, const Vector& a_sums, const Vector& b_sums) const {
    products.noalias() -= a_sums * (b_sums / total_weight()).transpose();
  }
  /// Centres a row-major block of a Gram matrix. Each row's mean is over the training rows; each
  /// column's mean, and the grand mean, are those of the training matrix.
  static void center_gram(Out block, const double* row_means, const double* column_means,
                          double grand_mean);
  /// The centred training matrix is K(i, j) - offsets[i] - offsets[j].
  static Vector gram_offsets(const Vector& means) { return means.array() - means.mean() / 2; }

 private:
  Matrix confounds_;
};

}  // namespace orkcca::detail
