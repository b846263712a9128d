#include "kernels/kernel.hpp"

#include "base/check.hpp"
#include "kernels/median.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {

namespace {

/// Under this many, finding the zeros of rows takes longer than multiplying by them.
constexpr Index kFewColumns = 48;

RowMatrix row_numbers(Index count) {
  return Vector::LinSpaced(count, 0, real(count - 1)).array().round();
}

Vector padded_norms(const RowMatrix& rows) {
  Vector squares = Vector::Zero(whole_panels(rows.rows()));
  for (Index i = 0; i < rows.rows(); ++i) squares[i] = squared_length(&rows(i, 0), rows.cols());
  return squares;
}

}  // namespace

ViewKernel ViewKernel::resolve(const Kernel& spec, const Columns& columns, bool scale,
                               WeightedRows sample, const std::string& name, Workers& workers) {
  const Formula& formula = formula_of(spec);
  ViewKernel kernel{spec, Vector::Zero(columns.count()), Vector::Ones(columns.count())};
  if (scale || formula.ignores_shifts) kernel.shift = columns.mean();
  if (scale) kernel.factor = inverse_or_zero(columns.deviation());
  if (!has_width(spec)) kernel.spec.gamma.reset();
  if (needs_median(spec)) {
    kernel.prepare(sample.rows);
    const Pairing distance = formula.is_radial() ? formula.pairing : Pairing::squared_difference;
    const double median = median_distance(sample.rows, sample.weights, distance, workers);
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

Basis::Basis(ViewKernel kernel, RowMatrix rows, std::string name)
    : kernel_(std::move(kernel)), rows_(std::move(rows)), name_(std::move(name)) {}

const Vector& Basis::norms() const {
  return rough_ ? rough_->norms : norms_.get([&] { return padded_norms(rows_); });
}

void Basis::finish(const KernelRow& row) const {
  const Formula& formula = formula_of(kernel_.spec);
  formula.finish(row);
  // The solvers take fourth powers.
  require(
      formula.is_radial() || (Eigen::Map<Vector>(row.values, row.count).array().abs() < 1e60).all(),
      "the kernel of ", name_,
      " overflows or is not a number; rescale the view, pass scale=True, or lower gamma or "
      "degree");
}

RowMatrix Basis::table(Workers& workers) const {
  const Index n = size();
  RowMatrix values(n, n);
  prefer_huge_pages(values.data(), values.size());
  if (!kernel_.expand && formula_of(kernel_.spec).is_radial()) {
    workers.ranges(n, 6 * kPanel, [&](Index first, Index count) {
      evaluate(rows_.middleRows(first, count), 0, values.middleRows(first, count), workers);
    });
    return values;
  }
  Matrix products = zeros(whole_panels(n), whole_panels(n), workers);
  add_self_product(1, rows_, products.topLeftCorner(n, n), workers);
  mirror_lower(products, workers);
  const Vector squares = products.diagonal();
  workers.ranges(n, ceil_div(1 << 16, n), [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      finish({kernel_.spec, simd_for(workers), n, &products(0, i),
              kernel_.expand ? squares.data() : nullptr, squares[i], 1, &values(i, 0)});
    }
  });
  return values;
}

Basis::Query Basis::query(In prepared) const {
  Query query{prepared, Vector(kernel_.expand ? prepared.rows : 0), {}, {}};
  const Formula& formula = formula_of(kernel_.spec);
  if (!formula.supply && (kernel_.expand || !formula.is_radial()) && prepared.cols >= kFewColumns) {
    query.support = support_of(prepared);
  }
  if (rough_) query.single.resize(prepared.cols, prepared.rows);
  Vector rest;
  for (Index i = 0; i < query.norms.size(); ++i) {
    const Eigen::Map<const Vector> row(prepared.at(i, 0), prepared.cols);
    if (rough_) {
      query.single.col(i) = row.cast<float>();
      rest = row - rough_->mean;
    }
    query.norms[i] = squared_length(rough_ ? rest.data() : row.data(), prepared.cols);
  }
  return query;
}

void Basis::evaluate(const Query& query, Index first, Out out, const Workers& workers,
                     double minus) const {
  const Kernel& spec = kernel_.spec;
  const Simd& simd = simd_for(workers);
  const Formula& formula = formula_of(spec);
  const bool expand = kernel_.expand;
  const double* squares = expand ? &norms()[first] : nullptr;
  // A few rows at a time, so that their sums are finished while they are in the nearest cache. But
  // basis rows that are beyond a core's cache should not be read again so often.
  const Index most = rows_.cols() <= 512 ? 2 * kPanel : kRunDepth;
  const Index step = is_supplied(spec) ? out.rows : std::min(most, out.rows);
  RowMatrix sums(step, is_supplied(spec) ? out.cols : whole_panels(out.cols));
  for (Index row = 0; row < out.rows; row += step) {
    const In rows = query.rows.middle_rows(row, std::min(step, out.rows - row));
    const auto* support = query.support.empty() ? nullptr : &query.support[row / kPanel];
    if (formula.supply) {
      formula.supply(spec, rows, rows_.middleRows(first, out.cols), sums.data());
    } else if (rough_) {
      pair<float>(simd, Pairing::product, query.single.middleCols(row, rows.rows).transpose(),
                  rough_->rows, first, out.cols, sums, support);
    } else {
      pair(simd, expand ? Pairing::product : formula.pairing, rows,
           packed_.get([&] { return Panels(rows_.transpose()); }), first, out.cols, sums, support);
    }
    for (Index i = 0; i < rows.rows; ++i) {
      finish({spec, simd, out.cols, &sums(i, 0), squares, expand ? query.norms[row + i] : 0, minus,
              out.at(row + i, 0)});
    }
  }
}

/// With m the mean, |a - b|^2 is |a - m|^2 + (|b|^2 - |m|^2) - 2 a'(b - m).
Basis Basis::rough() const {
  Basis copy = *this;
  const double gamma = kernel_.spec.gamma.value_or(0);
  if (!kernel_.expand || gamma <= 1e-20 || gamma >= 1e20) return copy;
  const Vector mean = rows_.colwise().mean();
  const RowMatrix centered = rows_.rowwise() - mean.transpose();
  if (gamma * std::max(padded_norms(centered).maxCoeff(), mean.squaredNorm()) >= 4) return copy;
  copy.rough_ = std::make_shared<const Rough>(
      Rough{mean, Packed<float>(Eigen::MatrixXf(centered.transpose().cast<float>())),
            norms().array() - mean.squaredNorm()});
  return copy;
}

TrainingKernel::TrainingKernel(const ViewKernel& kernel, RowMatrix rows, const std::string& name,
                               Workers& workers) {
  if (kernel.spec.type == KernelType::precomputed) {
    given_.swap(rows);
    require_symmetric(given_, text("the precomputed kernel ", name), 1e-6);
    const auto apply = [&](const Vector& v) -> Vector { return product(given_, v, workers); };
    require_semidefinite(given_.rows(), apply, name, workers);
    rows = row_numbers(given_.rows());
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
