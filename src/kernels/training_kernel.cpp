#include "kernels/training_kernel.hpp"

#include "base/check.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"

namespace orkcca::detail {

TrainingKernel::TrainingKernel(ViewKernel kernel, const Data& data, const std::string& name,
                               Workers& workers, const Indices& kept) {
  if (stays_sparse(kernel.spec, data)) {
    // Distances come from products, which lose the fewest digits about the mean.
    if (formula_of(kernel.spec).is_radial()) kernel.shift = Columns::of(data, workers).mean();
    kernel.expand = formula_of(kernel.spec).pairing == Pairing::squared_difference;
    basis_ = std::make_shared<Basis>(kernel, kernel.prepare(*sparse_of(data), workers), name);
    return;
  }
  RowMatrix rows = read_all(kept.empty() ? data : data.take_columns(kept), workers);
  if (kernel.spec.type == KernelType::precomputed) {
    given_.swap(rows);
    require_symmetric(given_, text("the precomputed kernel ", name), 1e-6);
    const auto apply = [&](const Vector& v) -> Vector { return product(given_, v, workers); };
    require_semidefinite(given_.rows(), apply, name, workers);
    table_ = std::make_shared<Basis>(kernel, row_numbers(given_.rows()), name);
    rows = kept.empty() ? table_->rows() : take_rows(row_numbers(data.cols()), kept);
  } else {
    workers.ranges(rows.rows(), 4 * rows_per_block(rows.cols()), [&](Index first, Index count) {
      kernel.prepare(rows.middleRows(first, count));
    });
  }
  basis_ = std::make_shared<Basis>(kernel, std::move(rows), name);
  if (kernel.spec.type == KernelType::callable) {
    const Index probed = std::min<Index>(size(), 128);
    RowMatrix corner(probed, probed);
    basis_->evaluate(prepared().topRows(probed), 0, corner, workers);
    require_symmetric(corner, text("the kernel of ", name), 1e-6);
  }
}

void TrainingKernel::tabulate(Workers& workers) {
  if (is_supplied(basis_->kernel().spec)) return;
  given_ = basis_->table(workers);
  table_ = std::make_shared<Basis>(ViewKernel{{KernelType::precomputed}, {}, {}},
                                   row_numbers(size()), basis_->name());
}

void require_semidefinite(Index size, const std::function<Vector(const Vector&)>& apply,
                          const std::string& name, Workers& workers) {
  const auto negated = [&](const Vector& v) -> Vector { return -apply(v); };
  const double largest = largest_eigenpair(size, apply, 1e-2, 8, workers).values[0];
  const double least = -largest_eigenpair(size, negated, 1e-7, 32, workers).values[0];
  require(least >= -1e-5 * largest, "the kernel of ", name,
          " is indefinite, not positive semidefinite: it has an eigenvalue of ", least, " or less");
}

}  // namespace orkcca::detail
