#include "kernels/kernel.hpp"

#include "base/check.hpp"
#include "kernels/median.hpp"
#include "linalg/backend.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {
namespace {

/// Eigen's order of summation depends on the address; this one does not.
double squared_length(const double* values, Index count) {
  double sums[4] = {};
  Index j = 0;
  for (; j + 4 <= count; j += 4) {
    for (int lane = 0; lane < 4; ++lane) sums[lane] += values[j + lane] * values[j + lane];
  }
  for (; j < count; ++j) sums[0] += values[j] * values[j];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

double power(double base, Index exponent) {
  double result = 1;
  for (; exponent > 0; exponent /= 2, base *= base) {
    if (exponent % 2 == 1) result *= base;
  }
  return result;
}

Data as_data(In rows) {
  constexpr Index size = sizeof(double);
  return {rows.data, rows.rows, rows.cols, rows.stride * size, size};
}

/// basis rows', one column per row.
Eigen::MatrixXf single_products(Strided<const float> basis, In rows) {
  Eigen::MatrixXf columns(rows.cols, rows.rows), products(basis.rows, rows.rows);
  for (Index i = 0; i < rows.rows; ++i) {
    columns.col(i) = Eigen::Map<const Vector>(rows.at(i, 0), rows.cols).cast<float>();
  }
  backend::multiply<float>(1, basis, columns, 0, products);
  return products;
}

bool is_exponential(const Kernel& kernel) {
  return kernel.type == KernelType::rbf || kernel.type == KernelType::laplacian;
}

Pairing distance_of(const Kernel& kernel) {
  return kernel.type == KernelType::laplacian ? Pairing::absolute_difference
                                              : Pairing::squared_difference;
}

}  // namespace

bool has_width(const Kernel& kernel) {
  return is_exponential(kernel) || kernel.type == KernelType::poly;
}

bool is_supplied(const Kernel& kernel) {
  return kernel.type == KernelType::precomputed || kernel.type == KernelType::callable;
}

ViewKernel ViewKernel::resolve(const Kernel& spec, const Columns& columns, bool scale,
                               const RowSample& sample, const char* name, Workers& workers) {
  ViewKernel kernel{spec, Vector::Zero(columns.count()), Vector::Ones(columns.count())};
  if (scale || spec.type == KernelType::linear) kernel.shift = columns.mean();
  if (scale) kernel.factor = inverse_or_zero(columns.deviation());
  if (!has_width(spec)) kernel.spec.gamma.reset();
  if (needs_median(spec)) {
    auto [rows, weights] = sample.representative(columns.rows);
    kernel.prepare(rows);
    const double median = median_distance(rows, weights, distance_of(spec), workers);
    require(median > 1e-280 && median < 1e280, "the distances between the rows of ", name,
            " are beyond the range of double precision; rescale it or pass scale=True");
    kernel.spec.gamma = 1 / median;
  }
  if (spec.type == KernelType::rbf && columns.count() > 8) {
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
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index j = 0; j < rows.cols(); ++j) rows(i, j) = (rows(i, j) - shift[j]) * factor[j];
    if (spec.type != KernelType::cosine) continue;
    const double largest = rows.row(i).cwiseAbs().maxCoeff();
    if (largest == 0) continue;
    rows.row(i) /= largest;
    rows.row(i) /= std::sqrt(squared_length(&rows(i, 0), rows.cols()));
  }
}

Basis::Basis(ViewKernel kernel, RowMatrix rows, const char* name)
    : kernel_(std::move(kernel)), rows_(std::move(rows)), name_(name) {
  if (!is_supplied(kernel_.spec)) packed_ = Panels(rows_.transpose());
  if (!kernel_.expand) return;
  norms_.setZero(whole_panels(size()));
  for (Index i = 0; i < size(); ++i) norms_[i] = squared_length(&rows_(i, 0), rows_.cols());
}

Index Basis::block_width() const { return is_rough() ? 1056 : 192; }

void Basis::evaluate(In prepared, Index first, Out out, const Workers& workers,
                     double minus) const {
  const Kernel& spec = kernel_.spec;
  const Simd& simd = simd_for(workers);
  const bool exponential = is_exponential(spec);
  // A few rows at a time, so that their sums are finished while they are in the nearest cache.
  const Index step = is_supplied(spec) ? out.rows : std::min<Index>(12, out.rows);
  RowMatrix sums(step, is_supplied(spec) ? out.cols : whole_panels(out.cols));
  const Eigen::MatrixXf single =
      is_rough() ? single_products(single_.middleRows(first, out.cols), prepared)
                 : Eigen::MatrixXf();
  for (Index row = 0; row < out.rows; row += step) {
    const In rows = prepared.middle_rows(row, std::min(step, out.rows - row));
    if (spec.type == KernelType::callable) {
      spec.function(as_data(rows), as_data(rows_.middleRows(first, out.cols)), sums.data());
    } else if (is_rough()) {
      sums.setZero();
      sums.topLeftCorner(rows.rows, out.cols) =
          single.middleCols(row, rows.rows).transpose().cast<double>();
    } else if (spec.type != KernelType::precomputed) {
      packed_.pair(simd, exponential && !kernel_.expand ? distance_of(spec) : Pairing::product,
                   rows, first, out.cols, sums);
    }
    for (Index i = 0; i < rows.rows; ++i) {
      double* values = out.at(row + i, 0);
      if (exponential) {
        const double norm = kernel_.expand ? squared_length(rows.at(i, 0), rows.cols) : 0;
        simd.decay({&sums(i, 0), kernel_.expand ? &norms_[first] : nullptr, norm, *spec.gamma,
                    minus, out.cols, values});
        continue;
      }
      bool in_range = true;
      for (Index j = 0; j < out.cols; ++j) {
        if (spec.type == KernelType::precomputed) {
          values[j] = *rows.at(i, static_cast<Index>(rows_(first + j, 0)));
        } else if (spec.type == KernelType::poly) {
          values[j] = power(*spec.gamma * sums(i, j) + spec.coef0, spec.degree);
        } else {
          values[j] = sums(i, j);
        }
        in_range &= std::abs(values[j]) < 1e60;  // The solvers take fourth powers.
      }
      require(in_range, "the kernel of ", name_,
              " overflows or is not a number; rescale the view, pass scale=True, or lower gamma or "
              "degree");
    }
  }
}

Basis Basis::rough() const {
  Basis copy = *this;
  const double gamma = kernel_.spec.gamma.value_or(0);
  if (kernel_.expand && gamma * norms_.maxCoeff() < 4 && gamma > 1e-20 && gamma < 1e20) {
    copy.single_ = rows_.cast<float>();
  }
  return copy;
}

TrainingKernel::TrainingKernel(const ViewKernel& kernel, RowMatrix rows, const char* name,
                               Workers& workers) {
  if (kernel.spec.type == KernelType::precomputed) {
    given_.swap(rows);
    require_symmetric(given_, text("the precomputed kernel ", name).c_str(), 1e-6);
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
    require_symmetric(corner, text("the kernel of ", name).c_str(), 1e-6);
  }
}

Vector kernel_diagonal(const ViewKernel& kernel, const RowMatrix& prepared, const char* name,
                       Workers& workers) {
  if (is_exponential(kernel.spec)) return Vector::Zero(prepared.rows());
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
                          const char* name, Workers& workers) {
  const auto negated = [&](const Vector& v) -> Vector { return -apply(v); };
  const double largest = largest_eigenpair(size, apply, 1e-2, 8, workers).values[0];
  const double least = -largest_eigenpair(size, negated, 1e-7, 32, workers).values[0];
  require(least >= -1e-5 * largest, "the kernel of ", name,
          " is indefinite, not positive semidefinite: it has an eigenvalue of ", least, " or less");
}

}  // namespace orkcca::detail
