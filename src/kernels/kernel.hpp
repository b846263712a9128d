#pragma once

#include "data/sample.hpp"
#include "data/sparse_table.hpp"
#include "kernels/formula.hpp"

namespace orkcca::detail {

inline bool has_width(const Kernel& kernel) { return formula_of(kernel).has_width; }
/// Whether the kernel's values come from the caller, and so may be no kernel's at all.
inline bool is_supplied(const Kernel& kernel) { return formula_of(kernel).supply != nullptr; }
/// Whether resolve() will want a sample.
inline bool needs_median(const Kernel& kernel) { return has_width(kernel) && !kernel.gamma; }

/// Whether the kernel of these rows is taken from their entries alone.
bool stays_sparse(const Kernel& kernel, const Data& rows);

/// A kernel as fitted to one view.
struct ViewKernel {
  Kernel spec;           ///< Its gamma is set if it has a width.
  Vector shift, factor;  ///< Rows are prepared as (row - shift) * factor.
  /// Take |a - b|^2 as |a|^2 + |b|^2 - 2 a'b: fewer operations, but only where few digits cancel.
  bool expand = false;

  static ViewKernel resolve(const Kernel& spec, const Columns& columns, bool scale,
                            const WeightedRows& sample, const std::string& name, Workers& workers);
  void prepare(Eigen::Ref<RowMatrix> rows) const;
  SparseTable prepare(const Sparse& rows, Workers& workers) const;
};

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
