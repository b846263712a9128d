#include "linalg/qr.hpp"

#include <Eigen/Householder>

#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

constexpr Index kBlock = 64;

/// Up to kBlock reflectors at once: Q = I - V inverse(S)' V', where S is the strict lower triangle
/// of V'V plus diag(1 / tau).
void apply_block(const Eigen::Ref<const Matrix>& packed, const double* tau, bool transposed, Out b,
                 Workers& workers) {
  Matrix v = packed.triangularView<Eigen::UnitLower>();
  for (Index j = 0; j < v.cols(); ++j) {
    if (tau[j] == 0) v.col(j).setZero();
  }
  Matrix s = self_product(v.transpose(), workers);
  for (Index j = 0; j < v.cols(); ++j) s(j, j) = tau[j] == 0 ? 1 : 1 / tau[j];
  Matrix along = product(v.transpose(), b, workers);
  solve_triangular(transposed ? In(s) : In(s.transpose()), along, workers);
  add_product(-1, v, along, b, workers);
}

void factor_by_columns(Eigen::Ref<Matrix> a, double* tau, Workers& workers) {
  for (Index j = 0; j < std::min(a.rows(), a.cols()); ++j) {
    auto reflector = a.col(j).tail(a.rows() - j);
    double diagonal = 0;
    reflector.makeHouseholderInPlace(tau[j], diagonal);
    reflector[0] = 1;
    auto rest = a.bottomRightCorner(a.rows() - j, a.cols() - j - 1);
    const Matrix along = product(rest.transpose(), reflector, workers);
    add_product(-tau[j], reflector, along.transpose(), rest, workers);
    reflector[0] = diagonal;
  }
}

void factor(Eigen::Ref<Matrix> a, double* tau, Workers& workers) {
  const Index steps = std::min(a.rows(), a.cols());
  if (a.cols() <= 16) return factor_by_columns(a, tau, workers);
  const Index width = a.cols() > kBlock ? kBlock : 16;
  for (Index first = 0; first < steps; first += width) {
    const Index count = std::min(width, steps - first), height = a.rows() - first;
    factor(a.block(first, first, height, count), tau + first, workers);
    if (first + count == a.cols()) break;
    apply_block(a.block(first, first, height, count), tau + first, true,
                a.bottomRightCorner(height, a.cols() - first - count), workers);
  }
}

}  // namespace

void apply_reflectors(const Eigen::Ref<const Matrix>& packed, const double* tau, bool transposed,
                      Out b, Workers& workers) {
  const Index blocks = ceil_div(packed.cols(), kBlock);
  for (Index step = 0; step < blocks; ++step) {
    const Index first = kBlock * (transposed ? step : blocks - 1 - step);
    const Index height = packed.rows() - first, count = std::min(kBlock, packed.cols() - first);
    apply_block(packed.block(first, first, height, count), tau + first, transposed,
                b.middle_rows(first, height), workers);
  }
}

Qr::Qr(Matrix a, Workers& workers)
    : packed_(std::move(a)), tau_(std::min(packed_.rows(), packed_.cols())) {
  if (rank() == 0) return;
  // Powers of two scale without rounding.
  Vector scales(packed_.cols());
  for (Index j = 0; j < packed_.cols(); ++j) {
    const double largest = packed_.col(j).cwiseAbs().maxCoeff();
    scales[j] = largest > 0 ? std::ldexp(1.0, std::clamp(std::ilogb(largest), -1000, 1000)) : 1;
    packed_.col(j) *= 1 / scales[j];
  }
  factor(packed_, tau_.data(), workers);
  for (Index j = 0; j < packed_.cols(); ++j)
    packed_.col(j).head(std::min(j + 1, rank())) *= scales[j];
}

Qr Qr::revealing_rank(Matrix a, double negligible, Workers& workers) {
  Vector tau(std::min(a.rows(), a.cols())), left = a.colwise().squaredNorm();
  Index rank = 0;
  for (Index pivot = 0; rank < tau.size(); ++rank) {
    if (left.tail(a.cols() - rank).maxCoeff(&pivot) <= negligible * negligible) break;
    a.col(rank).swap(a.col(rank + pivot));
    const Index height = a.rows() - rank;
    double diagonal = 0;
    a.col(rank).tail(height).makeHouseholderInPlace(tau[rank], diagonal);
    a(rank, rank) = 1;
    const auto reflector = a.col(rank).tail(height);
    workers.ranges(a.cols() - rank - 1, ceil_div(65536, height), [&](Index first, Index count) {
      for (Index j = rank + 1 + first; j <= rank + first + count; ++j) {
        auto column = a.col(j).tail(height);
        column -= tau[rank] * reflector.dot(column) * reflector;
        left[j] = column.tail(height - 1).squaredNorm();
      }
    });
    a(rank, rank) = diagonal;
  }
  Qr result;
  result.packed_ = std::move(a);
  result.tau_ = tau.head(rank);
  return result;
}

Vector Qr::signs() const {
  return packed_.diagonal().head(rank()).unaryExpr([](double d) { return d < 0 ? -1.0 : 1.0; });
}

Matrix Qr::r() const {
  const Matrix upper = packed_.topRows(rank()).triangularView<Eigen::Upper>();
  return signs().asDiagonal() * upper;
}

Matrix Qr::thin_q(Workers& workers) const {
  Matrix q = Matrix::Zero(packed_.rows(), rank());
  q.diagonal() = signs();
  apply_reflectors(packed_.leftCols(rank()), tau_.data(), false, q, workers);
  return q;
}

void Qr::rotate(Out b, Workers& workers) const {
  apply_reflectors(packed_.leftCols(rank()), tau_.data(), true, b, workers);
}

}  // namespace orkcca::detail
