#pragma once

#include "base/lazy.hpp"
#include "data/sample.hpp"
#include "kernels/formula.hpp"
#include "linalg/panels.hpp"

namespace orkcca::detail {

inline bool has_width(const Kernel& kernel) { return formula_of(kernel).has_width; }
/// Whether the kernel's values come from the caller, and so may be no kernel's at all.
inline bool is_supplied(const Kernel& kernel) { return formula_of(kernel).supply != nullptr; }
/// Whether resolve() will want a sample.
inline bool needs_median(const Kernel& kernel) { return has_width(kernel) && !kernel.gamma; }

/// A kernel as fitted to one view.
struct ViewKernel {
  Kernel spec;           ///< Its gamma is set if it has a width.
  Vector shift, factor;  ///< Rows are prepared as (row - shift) * factor.
  /// Take |a - b|^2 as |a|^2 + |b|^2 - 2 a'b: fewer operations, but only where few digits cancel.
  bool expand = false;

  static ViewKernel resolve(const Kernel& spec, const Columns& columns, bool scale,
                            WeightedRows sample, const std::string& name, Workers& workers);
  void prepare(Eigen::Ref<RowMatrix> rows) const;
};

/// Prepared rows, packed so that the kernel can be evaluated against them.
///
/// The values of radial kernels are less 1. Centring removes the constant anyway,
/// and a kernel that is nearly constant keeps its digits.
class Basis {
 public:
  /// For a precomputed kernel, `rows` is one column of the training rows' numbers.
  Basis(ViewKernel kernel, RowMatrix rows, std::string name);

  const ViewKernel& kernel() const { return kernel_; }
  const RowMatrix& rows() const { return rows_; }
  const std::string& name() const { return name_; }
  Index size() const { return rows_.rows(); }
  Basis subset(const Indices& indices) const { return {kernel_, take_rows(rows_, indices), name_}; }

  /// Prepared rows, with what every evaluation of them needs. It refers to them.
  struct Query {
    In rows;
    Vector norms;            ///< Squared, if distances are expanded.
    Eigen::MatrixXf single;  ///< For a rough basis: a column for each row.
    Support support;
  };
  Query query(In prepared) const;

  /// out(i, j) = k(prepared row i, basis row first + j). Both are row-major, and `first` is a
  /// multiple of kPanel, or of kBlockWidth for a rough basis. `minus` is what radial kernels lose.
  void evaluate(const Query& query, Index first, Out out, const Workers& workers,
                double minus = 1) const;
  void evaluate(In prepared, Index first, Out out, const Workers& workers, double minus = 1) const {
    evaluate(query(prepared), first, out, workers, minus);
  }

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

  /// Squared, and padded to whole panels.
  const Vector& norms() const;
  void finish(const KernelRow& row) const;

  ViewKernel kernel_;
  RowMatrix rows_;
  std::string name_;
  Lazy<Panels> packed_;
  Lazy<Vector> norms_;
  std::shared_ptr<const Rough> rough_;
};

/// A view's training rows, between any of which the kernel can be evaluated.
class TrainingKernel {
 public:
  TrainingKernel(const ViewKernel& kernel, RowMatrix rows, const std::string& name,
                 Workers& workers);

  std::shared_ptr<const Basis> basis() const { return basis_; }
  void unpack() { basis_->unpack(); }
  /// Evaluates all pairs now. From then on values() looks them up.
  void tabulate(Workers& workers);
  /// What gives the kernel's values on the rows of prepared().
  const Basis& values() const { return table_ ? *table_ : *basis_; }
  const RowMatrix& prepared() const { return given_.size() > 0 ? given_ : basis_->rows(); }
  Index size() const { return basis_->size(); }

 private:
  RowMatrix given_;  ///< A precomputed or tabulated kernel.
  std::shared_ptr<Basis> basis_, table_;
};

/// k(row, row) for each prepared row. They are the first rows of a precomputed kernel.
Vector kernel_diagonal(const ViewKernel& kernel, const RowMatrix& prepared, const std::string& name,
                       Workers& workers);

/// Refuses a symmetric operator with a clearly negative eigenvalue.
void require_semidefinite(Index size, const std::function<Vector(const Vector&)>& apply,
                          const std::string& name, Workers& workers);

template <class Archive>
void fields(Archive& archive, Kernel& kernel) {
  archive.bounded(kernel.type, static_cast<KernelType>(formulas().size() - 1));
  archive(kernel.gamma, kernel.degree, kernel.coef0);
}

template <class Archive>
void fields(Archive& archive, ViewKernel& kernel) {
  archive(kernel.spec, kernel.shift, kernel.factor, kernel.expand);
}

}  // namespace orkcca::detail
