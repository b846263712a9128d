#include "kernels/basis.hpp"

#include "base/check.hpp"
#include "linalg/products.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {
namespace {

/// Under this many, finding the zeros of rows takes longer than multiplying by them.
constexpr Index kFewColumns = 48;
/// An entry of a sparse row takes about as long as so many dense columns.
constexpr Index kColumnsPerEntry = 8;

Vector padded_norms(const RowMatrix& rows) {
  Vector squares = Vector::Zero(whole_panels(rows.rows()));
  for (Index i = 0; i < rows.rows(); ++i) squares[i] = squared_length(&rows(i, 0), rows.cols());
  return squares;
}

Indices numbers_in(In rows) {
  return collect(rows.rows, [&](Index i) { return static_cast<Index>(*rows.at(i, 0)); });
}

}  // namespace

RowMatrix row_numbers(Index count) {
  return Vector::LinSpaced(count, 0, real(count - 1)).array().round();
}

Basis::Basis(ViewKernel kernel, RowMatrix rows, std::string name)
    : kernel_(std::move(kernel)), rows_(std::move(rows)), name_(std::move(name)) {}

Basis::Basis(ViewKernel kernel, SparseTable table, std::string name)
    : Basis(std::move(kernel), row_numbers(table.rows().rows()), std::move(name)) {
  Indices full;
  for (Index j = 0; j < kernel_.shift.size(); ++j) {
    if (kernel_.shift[j] != 0 && table.rows().right()(j, 0) == 0) full.push_back(j);
  }
  sparse_ = std::make_shared<const SparsePart>(SparsePart{std::move(table), std::move(full)});
}

Index Basis::width() const {
  if (!sparse_) return rows_.cols();
  return kColumnsPerEntry * (1 + count_of(sparse()->rows().entries().values) / size());
}

Basis Basis::subset(const Indices& indices) const {
  if (!sparse_) return {kernel_, take_rows(rows_, indices), name_};
  return {kernel_, sparse()->take(indices), name_};
}

const Vector& Basis::squared_lengths() const {
  if (rough_) return rough_->norms;
  return norms_.get([&] {
    if (!sparse_) return padded_norms(rows_);
    Vector squares = sparse()->squared_lengths();
    squares.conservativeResizeLike(Vector::Zero(whole_panels(size())));
    return squares;
  });
}

const Panels& Basis::packed() const {
  return packed_.get([&] { return Panels(rows_.transpose()); });
}

Pairing Basis::pairing() const {
  const Pairing own = formula_of(kernel_.spec).pairing;
  return own == Pairing::squared_difference && (kernel_.expand || sparse_) ? Pairing::product : own;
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
  if (sparse_ || (!kernel_.expand && formula_of(kernel_.spec).is_radial())) {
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
  if (sparse_) return {prepared, {}, {}, {}, {{*sparse(), numbers_in(prepared)}}, {}};
  Query query{prepared, Vector(kernel_.expand ? prepared.rows : 0), {}, {}, {}, {}};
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

Basis::Query Basis::prepare(RowMatrix rows) const {
  if (sparse_) return prepare(Sparse::of(rows));
  kernel_.prepare(rows);
  const auto kept = std::make_shared<const RowMatrix>(std::move(rows));
  Query found = query(*kept);
  found.kept = kept;
  return found;
}

Basis::Query Basis::prepare(const Data& data, Index first, Index count, Workers& workers) const {
  if (!sparse_ || !sparse_of(data)) return prepare(read_rows(data, first, count));
  const Data block = rows_in(data, first, count);
  require_finite(block, workers);
  return prepare(*sparse_of(block));
}

Basis::Query Basis::prepare(const Sparse& rows) const {
  const SparseTable table = sparse()->of_others(rows, kernel_.shift, sparse_->full, kernel_.factor);
  return {{nullptr, rows.rows(), 0, 1, true}, {}, {}, {}, {{table, sequence(rows.rows())}}, {}};
}

void Basis::evaluate(const SparseTable::Group& group, Index first, Out out, const Simd& simd,
                     double minus) const {
  const Formula& formula = formula_of(kernel_.spec);
  const Vector &own = group.squared_lengths(), &squares = squared_lengths();
  RowMatrix sums = RowMatrix::Zero(out.rows, whole_panels(out.cols));
  Vector found(out.rows);
  for (Index j = 0; j < out.cols; ++j) {
    if (formula.pairing == Pairing::absolute_difference) {
      group.distances(*sparse(), first + j, found.data());
    } else {
      group.products(*sparse(), first + j, found.data());
    }
    sums.col(j) = found;
  }
  if (formula.normalizes) {
    const auto units = [](const Vector& of) { return inverse_or_zero(of.cwiseMax(0).cwiseSqrt()); };
    sums = units(own).asDiagonal() * sums * units(squares.segment(first, sums.cols())).asDiagonal();
  }
  const bool expand = formula.pairing == Pairing::squared_difference;
  for (Index i = 0; i < out.rows; ++i) {
    finish({kernel_.spec, simd, out.cols, &sums(i, 0), expand ? &squares[first] : nullptr,
            expand ? own[i] : 0, minus, out.at(i, 0)});
  }
}

void Basis::evaluate(const Query& query, Index first, Out out, const Workers& workers,
                     double minus) const {
  const Kernel& spec = kernel_.spec;
  const Simd& simd = simd_for(workers);
  if (sparse_) return evaluate(*query.group, first, out, simd, minus);
  const Formula& formula = formula_of(spec);
  const bool expand = kernel_.expand;
  const double* squares = expand ? &squared_lengths()[first] : nullptr;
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
      pair(simd, pairing(), rows, packed(), first, out.cols, sums, support);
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
  if (sparse_ || !kernel_.expand || gamma <= 1e-20 || gamma >= 1e20) return copy;
  const Vector mean = rows_.colwise().mean();
  const RowMatrix centered = rows_.rowwise() - mean.transpose();
  if (gamma * std::max(padded_norms(centered).maxCoeff(), mean.squaredNorm()) >= 4) return copy;
  copy.rough_ = std::make_shared<const Rough>(
      Rough{mean, Packed<float>(Eigen::MatrixXf(centered.transpose().cast<float>())),
            squared_lengths().array() - mean.squaredNorm()});
  return copy;
}

Vector Basis::diagonal(In prepared, Workers& workers) const {
  if (formula_of(kernel_.spec).is_radial()) return Vector::Zero(prepared.rows);
  if (sparse_) return diagonal(query(prepared), workers);
  const Eigen::Map<const RowMatrix, 0, Eigen::OuterStride<>> rows(
      prepared.data, prepared.rows, prepared.cols, Eigen::OuterStride<>(prepared.stride));
  if (kernel_.spec.type == KernelType::precomputed) return rows.diagonal();
  Vector found(rows.rows());
  const Index step = is_supplied(kernel_.spec) ? 128 : 24;
  workers.ranges(rows.rows(), step, [&](Index first, Index count) {
    const Basis block(kernel_, rows.middleRows(first, count), name_);
    RowMatrix values(count, count);
    block.evaluate(block.rows(), 0, values, workers);
    found.segment(first, count) = values.diagonal();
  });
  return found;
}

Vector Basis::diagonal(const Query& query, Workers& workers) const {
  const Formula& formula = formula_of(kernel_.spec);
  if (!query.group || formula.is_radial()) return diagonal(query.rows, workers);
  const Vector& squares = query.group->squared_lengths();
  Vector sums = Vector::Zero(whole_panels(squares.size())), found(squares.size());
  sums.head(squares.size()) =
      formula.normalizes ? Vector((squares.array() > 0).cast<double>()) : squares;
  finish({kernel_.spec, simd_for(workers), found.size(), sums.data(), nullptr, 0, 1, found.data()});
  return found;
}

}  // namespace orkcca::detail
