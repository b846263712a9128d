#include "kernels/row_kernel.hpp"

namespace orkcca::detail {

RowKernel::RowKernel(const Basis& basis, const Simd& simd)
    : basis_(basis),
      simd_(simd),
      formula_(formula_of(basis.kernel().spec)),
      pairing_(basis.pairing()),
      squares_(basis.squared_lengths().data()),
      sums_(Vector::Zero(whole_panels(basis.size()))),
      values_(basis.size()) {
  if (basis.sparse()) {
    along_.resize(basis.sparse()->rows().low_rank());
  } else if (!formula_.supply) {
    packed_ = &basis.packed();
    support_.reserve(basis.rows().cols());
  }
}

void RowKernel::pair_with_sparse(Vector& row) {
  const SparseTable& table = *basis_.sparse();
  if (pairing_ != Pairing::product) return table.distances(row, sums_.data());
  table.products(row, along_, sums_.data());
  for (Index j = 0; formula_.normalizes && j < basis_.size(); ++j) {
    sums_[j] = squares_[j] > 0 ? sums_[j] / std::sqrt(squares_[j]) : 0;
  }
}

const Vector& RowKernel::operator()(Vector& row) {
  const ViewKernel& kernel = basis_.kernel();
  const Index cols = row.size(), size = basis_.size();
  Eigen::Map<RowMatrix> prepared(row.data(), 1, cols);
  kernel.prepare(prepared);
  const bool expand = pairing_ != formula_.pairing;
  const double norm = expand ? squared_length(row.data(), cols) : 0;
  if (packed_) {
    support_.clear();
    for (Index j = 0; j < cols && pairing_ == Pairing::product; ++j) {
      if (row[j] != 0) support_.push_back(static_cast<std::int32_t>(j));
    }
    const bool skips = pairing_ == Pairing::product && count_of(support_) < cols;
    pair<double>(simd_, pairing_, prepared, *packed_, 0, size, sums_.transpose(),
                 skips ? &support_ : nullptr);
  } else if (formula_.supply) {
    formula_.supply(kernel.spec, prepared, basis_.rows(), sums_.data());
  } else {
    pair_with_sparse(row);
  }
  basis_.finish({kernel.spec, simd_, size, sums_.data(), expand ? squares_ : nullptr, norm, 1,
                 values_.data()});
  return values_;
}

}  // namespace orkcca::detail
