#pragma once

#include "data/weights.hpp"
#include "linalg/strided.hpp"

namespace orkcca::detail {

/// The projection H off a constant and any confounds, which comes before every analysis. Features
/// come as columns, as a Gram matrix or as cross-products, and it has a form for each.
///
/// An adjusted row is also multiplied by the root of its weight. Sums over such rows are then
/// weighted sums and H is an orthogonal projection, so no solver needs to know of weights.
class Adjustment {
 public:
  /// The weights are positive, and are scaled to sum to total_weight().
  explicit Adjustment(Index rows, const Vector& weights = {});
  /// For rows that are known by their sums alone.
  explicit Adjustment(SampleSize size) : size_(size), confounds_(size.rows, 0) {}
  /// `confounds` are adjusted and orthonormal.
  void set_confounds(Matrix confounds) { confounds_ = std::move(confounds); }

  const SampleSize& size() const { return size_; }
  Index rows() const { return size_.rows; }
  /// The n by which means and covariances are divided, and regularizations multiplied.
  double total_weight() const { return size_.total(); }
  Index degrees_of_freedom() const { return rows() - 1 - confounds_.cols(); }
  const Vector& weights() const { return weights_; }
  const Vector& roots() const { return roots_; }
  const Matrix& confounds() const { return confounds_; }
  bool is_plain() const { return weights_.size() == 0 && confounds_.cols() == 0; }

  /// Takes each column's mean from it and weighs the rows. Returns the means. An offset costs no
  /// digits, and a constant column becomes exactly 0.
  Vector center(Eigen::Ref<Matrix> columns) const;
  double center_column(Eigen::Ref<Vector> values) const;
  /// Takes the confounds' part from weighed columns, and returns its coordinates in them.
  Matrix remove_confounds(Out columns, Workers& workers) const;
  /// Both steps.
  void apply(Matrix& columns, Workers& workers) const;
  /// columns = H columns, for columns that are weighed already.
  void project(Eigen::Ref<Matrix> columns, Workers& workers) const;

  /// Each row times the root of its weight. That also turns coefficients on adjusted rows into
  /// those on the rows as given.
  Matrix weighed(Matrix columns) const;
  Matrix unweighed(Matrix columns) const;

  /// Centres the lower triangle of F'F, given the sums of F's columns, under the weights as they
  /// were given. Returns their means.
  Vector center_products(Eigen::Ref<Matrix> products, const Vector& sums) const;
  /// The same for all of Fa'Fb, under the scaled weights.
  void center_products(Matrix& products, const Vector& a_sums, const Vector& b_sums) const {
    products.noalias() -= a_sums * (b_sums / total_weight()).transpose();
  }
  /// Centres a row-major block of a Gram matrix. Each row's mean is over the training rows; each
  /// column's mean, and the grand mean, are those of the training matrix.
  static void center_gram(Out block, const double* row_means, const double* column_means,
                          double grand_mean);
  /// The centred training matrix is K(i, j) - offsets[i] - offsets[j].
  Vector gram_offsets(const Vector& means) const { return means.array() - mean_of(means) / 2; }

 private:
  template <class Column>
  double mean_of(const Column& column) const {
    return (weights_.size() > 0 ? column.dot(weights_) : column.sum()) / total_weight();
  }

  SampleSize size_;
  Vector weights_, roots_;
  Matrix confounds_;
  Index heaviest_ = 0;  ///< Centring starts from it: a row of little weight may lie far out.
};

}  // namespace orkcca::detail
