#include "kernels/kernel.hpp"

#include "base/check.hpp"
#include "kernels/median.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {

ViewKernel ViewKernel::resolve(const Kernel& spec, const Columns& columns, bool scale,
                               const RowSample& sample, const std::string& name, Workers& workers) {
  const Formula& formula = formula_of(spec);
  ViewKernel kernel{spec, Vector::Zero(columns.count()), Vector::Ones(columns.count())};
  if (scale || formula.ignores_shifts) kernel.shift = columns.mean();
  if (scale) kernel.factor = inverse_or_zero(columns.deviation());
  if (!has_width(spec)) kernel.spec.gamma.reset();
  if (needs_median(spec)) {
    auto [rows, weights] = sample.representative(columns.rows);
    kernel.prepare(rows);
    const Pairing distance = formula.is_radial() ? formula.pairing : Pairing::squared_difference;
    const double median = median_distance(rows, weights, distance, workers);
    require(median > 1e-280 && median < 1e280, "the distances between the rows of ", name,
            " are beyond the range of double precision; rescale it or pass scale=True");
    kernel.spec.gamma = 1 / median;
  }
  if (formula.pairing == Pairing::squared_difference && columns.count() > 8) {
    const Vector mean = columns.mean();
    const double reach = (columns.highest - mean)
                             .cwiseMax(mean - columns.lowest)
                             .cwiseProduct(kernel.factor)
                             .squaredNorm();
    // Expanding adds an error of about epsilon gamma |row|^2 to the kernel.
    kernel.expand = *kernel.spec.gamma * reach <= 500 && reach < 1e280;
    if (kernel.expand) kernel.shift = mean;
  }
  return kernel;
}

void ViewKernel::prepare(RowMatrix& rows) const {
  const Formula& formula = formula_of(spec);
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index j = 0; j < rows.cols(); ++j) rows(i, j) = (rows(i, j) - shift[j]) * factor[j];
    if (formula.prepare) formula.prepare(&rows(i, 0), rows.cols());
  }
}

Basis::Basis(ViewKernel kernel, RowMatrix rows, std::string name)
    : kernel_(std::move(kernel)), rows_(std::move(rows)), name_(std::move(name)) {
  if (!is_supplied(kernel_.spec)) packed_.assign(rows_.transpose());
  if (!kernel_.expand) return;
  norms_.setZero(whole_panels(size()));
  for (Index i = 0; i < size(); ++i) norms_[i] = squared_length(&rows_(i, 0), rows_.cols());
}

void Basis::evaluate(In prepared, Index first, Out out, const Workers& workers,
                     double minus) const {
  const Kernel& spec = kernel_.spec;
  const Simd& simd = simd_for(workers);
  const Formula& formula = formula_of(spec);
  const bool expand = kernel_.expand;
  // A few rows at a time, so that their sums are finished while they are in the nearest cache.
  const Index step = is_supplied(spec) ? out.rows : std::min<Index>(2 * kPanel, out.rows);
  RowMatrix sums(step, is_supplied(spec) ? out.cols : whole_panels(out.cols));
  Eigen::MatrixXf single(is_rough() ? prepared.cols : 0, step);
  for (Index row = 0; row < out.rows; row += step) {
    const In rows = prepared.middle_rows(row, std::min(step, out.rows - row));
    if (formula.supply) {
      formula.supply(spec, rows, rows_.middleRows(first, out.cols), sums.data());
    } else if (is_rough()) {
      for (Index i = 0; i < rows.rows; ++i) {
        single.col(i) = Eigen::Map<const Vector>(rows.at(i, 0), rows.cols).cast<float>();
      }
      pair<float>(simd, Pairing::product, single.leftCols(rows.rows).transpose(), single_, first,
                  out.cols, sums);
    } else {
      pair(simd, expand ? Pairing::product : formula.pairing, rows, packed_, first, out.cols, sums);
    }
    for (Index i = 0; i < rows.rows; ++i) {
      double* values = out.at(row + i, 0);
      formula.finish({spec, simd, out.cols, &sums(i, 0), expand ? &norms_[first] : nullptr,
                      expand ? squared_length(rows.at(i, 0), rows.cols) : 0, minus, values});
      // The solvers take fourth powers.
      require(
          formula.is_radial() || (Eigen::Map<Vector>(values, out.cols).array().abs() < 1e60).all(),
          "the kernel of ", name_,
          " overflows or is not a number; rescale the view, pass scale=True, or lower gamma or "
          "degree");
    }
  }
}

Basis Basis::rough() const {
  Basis copy = *this;
  const double gamma = kernel_.spec.gamma.value_or(0);
  if (kernel_.expand && gamma * norms_.maxCoeff() < 4 && gamma > 1e-20 && gamma < 1e20) {
    copy.single_.assign(Eigen::MatrixXf(rows_.transpose().cast<float>()));
  }
  return copy;
}

TrainingKernel::TrainingKernel(const ViewKernel& kernel, RowMatrix rows, const std::string& name,
                               Workers& workers) {
  if (kernel.spec.type == KernelType::precomputed) {
    given_.swap(rows);
    require_symmetric(given_, text("the precomputed kernel ", name), 1e-6);
    const auto apply = [&](const Vector& v) -> Vector { return product(given_, v, workers); };
    require_semidefinite(given_.rows(), apply, name, workers);
    rows.resize(given_.rows(), 1);
    std::iota(rows.data(), rows.data() + rows.size(), 0.0);
  } else {
    kernel.prepare(rows);
  }
  basis_ = std::make_shared<const Basis>(kernel, std::move(rows), name);
  if (kernel.spec.type == KernelType::callable) {
    const Index probed = std::min<Index>(size(), 128);
    RowMatrix corner(probed, probed);
    basis_->evaluate(prepared().topRows(probed), 0, corner, workers);
    require_symmetric(corner, text("the kernel of ", name), 1e-6);
  }
}

Vector kernel_diagonal(const ViewKernel& kernel, const RowMatrix& prepared, const std::string& name,
                       Workers& workers) {
  if (formula_of(kernel.spec).is_radial()) return Vector::Zero(prepared.rows());
  if (kernel.spec.type == KernelType::precomputed) return prepared.diagonal();
  Vector diagonal(prepared.rows());
  const Index step = is_supplied(kernel.spec) ? 128 : 24;
  workers.ranges(prepared.rows(), step, [&](Index first, Index count) {
    const Basis block(kernel, prepared.middleRows(first, count), name);
    RowMatrix values(count, count);
    block.evaluate(block.rows(), 0, values, workers);
    diagonal.segment(first, count) = values.diagonal();
  });
  return diagonal;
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
