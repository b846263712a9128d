#include "linalg/lanczos.hpp"

#include "base/memory.hpp"
#include "base/random.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// A block is orthonormalised again, with a fresh product, if that cancelled more of a column.
constexpr double kLeastNewShare = 1e-2;
/// A mixture of tied vectors passes for converged if the tie is within some of its residuals, or
/// within this share of the largest value.
constexpr double kTieInResiduals = 10, kTieByRounding = 1e-8;

}  // namespace

std::function<LanczosStep(const Matrix&)> symmetric_step(Pencil::Operator c, Workers& workers) {
  return [c = std::move(c), &workers](const Matrix& z) {
    LanczosStep step{c(z), {}};
    step.products = product(z.transpose(), step.next, workers);
    return step;
  };
}

Lanczos::Lanczos(const Pencil& pencil, Index width, Index most, Workers& workers)
    : pencil_(pencil), workers_(workers), width_(width), most_(most) {}

Matrix Lanczos::vectors(const Matrix& coordinates) const {
  return product(w_.leftCols(coordinates.rows()), coordinates, workers_);
}

Matrix Lanczos::images(const Matrix& coordinates) const {
  return product(z_.leftCols(coordinates.rows()), coordinates, workers_);
}

Matrix Lanczos::stepped() const {
  return product(projected_.topLeftCorner(known_, ritz_.rows()), ritz_, workers_);
}

/// Only the last block leads out of the space.
Vector Lanczos::residuals() const {
  const Index size = ritz_.rows();
  return column_norms(product(projected_.block(size, size - width_, width_, width_),
                              ritz_.bottomRows(width_), workers_));
}

/// Only rounding is left of the earlier blocks in `w`, so its image stays true as that is removed.
bool Lanczos::add_block(Matrix w) {
  const Index last = known_ - width_;
  Matrix coupling = Matrix::Identity(width_, width_);
  for (int attempt = 0; attempt < 4; ++attempt) {
    if (pencil_.drop_null_space) pencil_.drop_null_space(w);
    Matrix z = pencil_.t(w);
    const auto partner = [&]() -> Matrix { return pencil_.adds_image ? w + z : w; };
    const Eigen::ArrayXd squares = column_dots(partner(), z);
    if (!(squares > pencil_.noise * column_dots(w, w).array()).all()) break;
    const Matrix along = product(z_.leftCols(known_).transpose(), partner(), workers_);
    add_product(-1, w_.leftCols(known_), along, w, workers_);
    add_product(-1, z_.leftCols(known_), along, z, workers_);
    if (known_ > 0)
      add_product(1, along, coupling, projected_.block(0, last, known_, width_), workers_);

    Matrix products = product(partner().transpose(), z, workers_).triangularView<Eigen::Lower>();
    Matrix lower = products;
    if (!cholesky(lower, workers_)) {
      products.diagonal() += 1e-8 * squares.matrix();
      if (!cholesky(lower = products, workers_)) break;
    }
    solve_triangular(lower, w.transpose(), workers_);
    coupling = lower.transpose() * coupling;
    // What was removed brings the basis's own errors with it, and those must not grow.
    const double new_share = (lower.diagonal().array() / squares.sqrt()).minCoeff();
    const double removed = (column_norms(along).array() / squares.sqrt()).maxCoeff();
    if (!(new_share > std::max(kLeastNewShare, 10 * removed))) continue;
    solve_triangular(lower, z.transpose(), workers_);
    if (known_ > 0) projected_.block(known_, last, width_, width_) = coupling;
    z_.middleCols(known_, width_) = z;
    w_.middleCols(known_, width_) = w;
    known_ += width_;
    return true;
  }
  return false;
}

bool Lanczos::grow_to(Index vectors) {
  const Index needed = width_ * (ceil_div(vectors, width_) + 1);
  if (needed > most_) return false;
  if (needed > z_.cols()) {
    // Columns take memory only once they are written.
    const Index room = std::min(2 * needed, most_);
    for (Matrix* basis : {&z_, &w_}) {
      basis->conservativeResize(pencil_.size, room);
      prefer_huge_pages(basis->data(), basis->size());
    }
  }
  projected_.conservativeResizeLike(Matrix::Zero(needed, needed));
  if (known_ == 0 && !add_block(Random(0).matrix(pencil_.size, width_))) return false;
  while (known_ < needed) {
    workers_.poll();
    const Index last = known_ - width_, first = std::max<Index>(last - width_, 0);
    LanczosStep step = pencil_.step(z_.middleCols(last, width_));
    auto parts = projected_.block(first, last, known_ - first, width_);
    parts.topRows(last - first) = projected_.block(last, first, width_, last - first).transpose();
    parts.bottomRows(width_) = step.products;
    add_product(-1, w_.middleCols(first, known_ - first), parts, step.next, workers_);
    if (!add_block(std::move(step.next))) return false;
  }
  return true;
}

void Lanczos::solve(Index count) {
  const Index size = known_ - width_;
  Spectrum found = symmetric_eigen(projected_.topLeftCorner(size, size), count, workers_);
  values_ = std::move(found.values);
  ritz_ = std::move(found.vectors);
}

bool Lanczos::converge(Index count, Index first_look, const Allowed& allowed) {
  Vector limits(count);
  double earlier = 0;
  for (Index size = first_look, step = 0;; size = known_ - width_ + step) {
    if (!grow_to(size)) return false;
    solve(count);
    for (Index j = 0; j < count; ++j) limits[j] = allowed(values_, j);
    const double to_go = std::log(residuals().cwiseQuotient(limits).maxCoeff());
    if (to_go <= 0) break;
    // At the rate since the last look, which tends to rise.
    const double likely =
        earlier > to_go ? 0.8 * real(step) * to_go / (earlier - to_go) : real(size) * to_go / 40;
    step = width_ * (1 + static_cast<Index>(std::min(real(size) / 4, likely)) / width_);
    earlier = to_go;
  }
  const Vector left = residuals();
  for (Index j = 0; j + width_ < count; ++j) {
    const double tied = values_[j] - kTieInResiduals * left.segment(j, width_).maxCoeff() -
                        kTieByRounding * std::abs(values_[0]);
    if (values_[j + width_ - 1] > tied && values_[count - 1] < values_[j] - limits[j]) return false;
  }
  return true;
}

}  // namespace orkcca::detail
