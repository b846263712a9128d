#include "kernels/kernel.hpp"

#include "base/check.hpp"
#include "kernels/median.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {

namespace {

/// With more entries than one in so many, dense products are faster, and a dense copy takes about
/// five times the memory at most.
constexpr Index kSparseShare = 8;

double median_of(const ViewKernel& kernel, const WeightedRows& sample, Workers& workers) {
  const Formula& formula = formula_of(kernel.spec);
  const Pairing distance = formula.is_radial() ? formula.pairing : Pairing::squared_difference;
  if (!stays_sparse(kernel.spec, sample.rows)) {
    RowMatrix rows = read_all(sample.rows, workers);
    kernel.prepare(rows);
    const Panels packed(rows.transpose());
    const auto between = [&](Index first, Index count, Out out) {
      pair<double>(simd_for(workers), distance, rows.middleRows(first, count), packed, 0,
                   first + count, out);
    };
    return median_distance(between, sample.weights, workers);
  }
  ViewKernel centered = kernel;
  centered.shift = Columns::of(sample.rows, workers).mean();
  const SparseTable table = centered.prepare(*sparse_of(sample.rows), workers);
  const auto between = [&](Index first, Index count, Out out) {
    const SparseTable::Group group(table, sequence(count, first));
    Vector found(count);
    for (Index j = 0; j < first + count; ++j) {
      if (distance == Pairing::absolute_difference) {
        group.distances(table, j, found.data());
      } else {
        group.products(table, j, found.data());
        found = group.squared_lengths().array() + table.squared_lengths()[j] - 2 * found.array();
      }
      for (Index i = 0; i < count; ++i) *out.at(i, j) = found[i];
    }
  };
  return median_distance(between, sample.weights, workers);
}

}  // namespace

bool stays_sparse(const Kernel& kernel, const Data& rows) {
  const Sparse* sparse = sparse_of(rows);
  const Formula& formula = formula_of(kernel);
  // No products give the L1 distance between residuals.
  return sparse && !formula.supply && (!formula.prepare || formula.normalizes) &&
         (formula.pairing != Pairing::absolute_difference || sparse->low_rank() == 0) &&
         kSparseShare * count_of(sparse->entries().values) < rows.rows() * rows.cols();
}

SparseTable ViewKernel::prepare(const Sparse& rows, Workers& workers) const {
  return {rows.standardized(shift, rows.full_columns(shift), factor), workers};
}

ViewKernel ViewKernel::resolve(const Kernel& spec, const Columns& columns, bool scale,
                               const WeightedRows& sample, const std::string& name,
                               Workers& workers) {
  const Formula& formula = formula_of(spec);
  ViewKernel kernel{spec, Vector::Zero(columns.count()), Vector::Ones(columns.count())};
  if (scale || formula.ignores_shifts) kernel.shift = columns.mean();
  if (scale) kernel.factor = inverse_or_zero(columns.deviation());
  if (!has_width(spec)) kernel.spec.gamma.reset();
  if (needs_median(spec)) {
    const double median = median_of(kernel, sample, workers);
    require(median > 1e-280 && median < 1e280, "the distances between the rows of ", name,
            " are beyond the range of double precision; rescale it or pass scale=True");
    kernel.spec.gamma = 1 / median;
  }
  if (formula.pairing == Pairing::squared_difference && columns.count() > 8) {
    // Columns that start at 0 and stay near it keep their zeros, which products then skip.
    const Vector mean = columns.mean();
    const Vector sparing =
        (columns.lowest.array() == 0 && mean.array() < columns.deviation().array()).select(0, mean);
    for (const Vector& shift : {sparing, mean}) {
      const double reach = (columns.highest - shift)
                               .cwiseMax(shift - columns.lowest)
                               .cwiseProduct(kernel.factor)
                               .squaredNorm();
      // Expanding adds an error of about epsilon gamma |row|^2 to the kernel.
      kernel.expand = *kernel.spec.gamma * reach <= 500 && reach < 1e280;
      if (!kernel.expand) continue;
      kernel.shift = shift;
      break;
    }
  }
  return kernel;
}

void ViewKernel::prepare(Eigen::Ref<RowMatrix> rows) const {
  const Formula& formula = formula_of(spec);
  for (Index i = 0; i < rows.rows(); ++i) {
    rows.row(i) = (rows.row(i) - shift.transpose()).cwiseProduct(factor.transpose());
    if (formula.prepare) formula.prepare(&rows(i, 0), rows.cols());
  }
}

}  // namespace orkcca::detail
