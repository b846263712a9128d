#pragma once

#include "kernels/basis.hpp"

namespace orkcca::detail {

/// A view's training rows, between any of which the kernel can be evaluated.
class TrainingKernel {
 public:
  /// If rows of a precomputed kernel have been left out, `kept` are the columns of the others.
  TrainingKernel(ViewKernel kernel, const Data& rows, const std::string& name, Workers& workers,
                 const Indices& kept = {});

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

/// Refuses a symmetric operator with a clearly negative eigenvalue.
void require_semidefinite(Index size, const std::function<Vector(const Vector&)>& apply,
                          const std::string& name, Workers& workers);

}  // namespace orkcca::detail
