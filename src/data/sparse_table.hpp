#pragma once

#include "data/sparse.hpp"

namespace orkcca::detail {

/// Sparse rows, with what their products with one another need. For rows s - R l, that product is
///   s1's2 - l1't2 - t1'l2,  where t = R's - R'R l / 2.
class SparseTable {
 public:
  SparseTable(Sparse rows, Workers& workers);

  SparseTable take(const Indices& rows) const { return {*this, rows_.take(rows)}; }
  /// Of other rows, where this is of Sparse::standardized() with the same arguments. Rows that are
  /// residuals have the same slopes.
  SparseTable of_others(const Sparse& rows, const Vector& shift, const Indices& full,
                        const Vector& factors) const;

  const Sparse& rows() const { return rows_; }
  const Vector& squared_lengths() const { return squares_; }

  /// Of each of these rows with a dense one. `along` is room for R' row.
  void products(const Vector& row, Vector& along, double* out) const;
  /// Likewise the L1 distance, for rows that do not differ in l. The row is overwritten.
  void distances(Vector& row, double* out) const;

  /// Some rows, ready to be paired with many others.
  class Group {
   public:
    Group(const SparseTable& table, const Indices& rows);

    /// For each of these rows, its product with a row of a table that has the same R.
    void products(const SparseTable& other, Index row, double* out) const;
    /// Likewise the L1 distance. The rows must not differ in l.
    void distances(const SparseTable& other, Index row, double* out) const;
    const Vector& squared_lengths() const { return squares_; }

   private:
    ColumnIndex index_;
    Matrix left_, through_;
    Vector squares_, sizes_;
  };

 private:
  SparseTable(const SparseTable& like, Sparse rows);
  void measure();

  Sparse rows_;
  const Simd* simd_;
  std::shared_ptr<const RowMatrix> right_;  ///< As padded_rows().
  Matrix inner_;                            ///< R'R
  Matrix through_;                          ///< t
  Vector squares_, sizes_;                  ///< Of the rows, and the L1 lengths of their entries.
};

}  // namespace orkcca::detail
