#pragma once

#include "base/lazy.hpp"
#include "kernels/kernel.hpp"

namespace orkcca::detail {

/// 0, 1, ..., count - 1 in a column.
RowMatrix row_numbers(Index count);

/// Prepared rows, packed so that the kernel can be evaluated against them.
///
/// The values of radial kernels are less 1. Centring removes the constant anyway,
/// and a kernel that is nearly constant keeps its digits.
class Basis {
 public:
  /// For a precomputed kernel, `rows` is one column of the training rows' numbers.
  Basis(ViewKernel kernel, RowMatrix rows, std::string name);
  /// rows() then holds the numbers of the table's rows.
  Basis(ViewKernel kernel, SparseTable table, std::string name);

  const ViewKernel& kernel() const { return kernel_; }
  const RowMatrix& rows() const { return rows_; }
  const std::string& name() const { return name_; }
  Index size() const { return rows_.rows(); }
  /// Null for dense rows.
  const SparseTable* sparse() const { return sparse_ ? &sparse_->table : nullptr; }
  /// So many dense columns would take as long to evaluate.
  Index width() const;
  /// Of the rows, padded to whole panels.
  const Vector& squared_lengths() const;
  /// The transpose of dense rows.
  const Panels& packed() const;
  /// The sums that are taken: the formula's, or products where its distances are expanded.
  Pairing pairing() const;
  Basis subset(const Indices& indices) const;

  /// Prepared rows, with what every evaluation of them needs. It refers to them.
  struct Query {
    In rows;
    Vector norms;            ///< Squared, if distances are expanded.
    Eigen::MatrixXf single;  ///< For a rough basis: a column for each row.
    Support support;
    std::optional<SparseTable::Group> group;  ///< In place of all those, for a sparse basis.
    std::shared_ptr<const RowMatrix> kept;
  };
  /// Of rows like those of rows().
  Query query(In prepared) const;
  /// Of rows as they are given, which it keeps.
  Query prepare(RowMatrix rows) const;
  Query prepare(const Data& data, Index first, Index count, Workers& workers) const;

  /// out(i, j) = k(prepared row i, basis row first + j). Both are row-major, and `first` is a
  /// multiple of kPanel, or of kBlockWidth for a rough basis. `minus` is what radial kernels lose.
  void evaluate(const Query& query, Index first, Out out, const Workers& workers,
                double minus = 1) const;
  void evaluate(In prepared, Index first, Out out, const Workers& workers, double minus = 1) const {
    evaluate(query(prepared), first, out, workers, minus);
  }

  /// From such sums to values. Refuses those that overflow.
  void finish(const KernelRow& row) const;

  /// k(row, row). The rows are the first of a precomputed kernel.
  Vector diagonal(In prepared, Workers& workers) const;
  Vector diagonal(const Query& query, Workers& workers) const;

  /// Among all its own rows.
  RowMatrix table(Workers& workers) const;
  /// A copy whose products are taken in single precision, if that costs the kernel no more than
  /// rounding its values to single precision would.
  Basis rough() const;
  /// Frees the packed copy of the rows, until they are next evaluated against.
  void unpack() { packed_.reset(); }
  /// How many basis rows to evaluate against at a time.
  static constexpr Index kBlockWidth = 192;

 private:
  /// Products are taken with the rows less their mean, which keeps the sums small.
  struct Rough {
    Vector mean;
    Packed<float> rows;
    Vector norms;
  };

  struct SparsePart {
    SparseTable table;
    Indices full;  ///< The columns whose shift is in the entries.
  };

  Query prepare(const Sparse& rows) const;
  void evaluate(const SparseTable::Group& group, Index first, Out out, const Simd& simd,
                double minus) const;

  ViewKernel kernel_;
  RowMatrix rows_;
  std::string name_;
  Lazy<Panels> packed_;
  Lazy<Vector> norms_;
  std::shared_ptr<const Rough> rough_;
  std::shared_ptr<const SparsePart> sparse_;
};

}  // namespace orkcca::detail
