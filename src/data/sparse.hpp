#pragma once

#include "linalg/sparse.hpp"

namespace orkcca::detail {

/// Sparse entries less a dense part of low rank, which holds what centring and confounds take:
///   rows = entries - left right'.
class Sparse final : public RowSource {
 public:
  explicit Sparse(SparseRows given, double epsilon = 0);
  /// Those of `data` if it is sparse, and else its numbers that are not 0.
  static Sparse of(const Data& data);
  /// From stored parts. Throws BadFile unless they fit together.
  static Sparse restore(SparseRows entries, const Matrix& left, const Matrix& right);

  const SparseRows& entries() const { return *entries_; }
  const Matrix& left() const { return left_; }
  const Matrix& right() const { return *right_; }
  Index low_rank() const { return left_.cols(); }

  Index rows() const override { return entries_->rows(); }
  Index cols() const override { return entries_->cols; }
  double epsilon(Index) const override { return epsilon_; }
  void read(const Window& window, double* out, Index stride) const override;

  /// Other rows with the same right().
  Sparse with_entries(SparseRows other, Matrix their_left) const;
  Sparse take(const Indices& rows) const;
  /// Above other rows, which have the same right().
  Sparse stacked(const Sparse& other) const;
  /// rows - more_left more_right'
  Sparse less(const Matrix& more_left, const Matrix& more_right) const;

  /// The columns that have entries in most rows, and a shift. Elsewhere a mean is under the
  /// deviation, so products lose no digits where it is taken out afterwards.
  Indices full_columns(const Vector& shift) const;
  /// (entries - shift) factors, where only the columns `full` are shifted.
  SparseRows shifted_entries(const Vector& shift, const Indices& full, const Vector& factors) const;
  /// (rows - shift) factors. The shift of all but the columns `full` comes first in right().
  Sparse standardized(const Vector& shift, const Indices& full, const Vector& factors) const;

  /// rows b, and rows' b
  Matrix times(In b, Workers& workers) const;
  Matrix transposed_times(In b, Workers& workers) const;

 private:
  std::shared_ptr<const SparseRows> entries_;
  Matrix left_;
  std::shared_ptr<const Matrix> right_;
  double epsilon_;
};

/// Null for dense rows.
inline const Sparse* sparse_of(const Data& data) {
  return dynamic_cast<const Sparse*>(&data.source());
}

inline Data to_data(Sparse rows) { return Data(std::make_shared<const Sparse>(std::move(rows))); }

/// The numbers alone, dense or sparse.
template <class Archive>
void fields(Archive& archive, Data& data) {
  bool is_sparse = sparse_of(data) != nullptr;
  archive(is_sparse);
  if (!is_sparse) {
    RowMatrix rows(data.rows(), data.cols());
    if (rows.size() > 0) data.read(0, rows.rows(), rows.data(), rows.cols());
    archive(rows);
    if constexpr (Archive::kReading) data = Data(std::move(rows));
    return;
  }
  const Sparse rows = Sparse::of(data);
  SparseRows entries = rows.entries();
  Matrix left = rows.left(), right = rows.right();
  archive(entries.cols, entries.starts, entries.columns, entries.values, left, right);
  if constexpr (Archive::kReading) data = to_data(Sparse::restore(std::move(entries), left, right));
}

}  // namespace orkcca::detail
