#include "solver/lanczos.hpp"

#include "base/random.hpp"
#include "linalg/products.hpp"
#include "linalg/qr.hpp"
#include "linalg/triangular.hpp"
#include "solver/costs.hpp"

namespace orkcca::detail {
namespace {

/// An eigenvalue of 1 then becomes 1e4, beside which the others keep twelve digits.
constexpr double kShift = 1 + 1e-4;

/// Returns the coordinates of what was removed.
Matrix remove_span(const Matrix& basis, Matrix& block, Workers& workers) {
  Matrix along = product(basis.transpose(), block, workers);
  add_product(-1, basis, along, block, workers);
  return along;
}

}  // namespace

std::optional<Spectrum> shifted_lanczos(Matrix matrix, Index count, double tolerance,
                                        Workers& workers) {
  const Index size = matrix.rows(), width = block_size(count);
  // A strong penalty makes all eigenvalues small, and the shift must follow them.
  const double scale = std::min(1.0, std::sqrt(2.0) * length(column_norms(matrix)));
  matrix /= -scale;
  matrix.diagonal().array() += kShift;
  if (!cholesky(matrix, workers)) return {};

  Matrix basis(size, 0), projected, next = Random(0).matrix(size, width);
  const Index most = largest_lanczos_basis(size);
  for (Index next_check = 4 * width; basis.cols() + width <= most;) {
    // Twice, since QR completes a block that has lost rank with directions of its own.
    for (int pass = 0; pass < 2; ++pass) {
      remove_span(basis, next, workers);
      next = Qr(next, workers).thin_q(workers);
    }
    append_columns(basis, next);
    solve_cholesky(matrix, next, workers);
    projected.conservativeResizeLike(Matrix::Zero(basis.cols(), basis.cols()));
    projected.bottomRows(width) = remove_span(basis, next, workers).transpose();
    if (basis.cols() < next_check && basis.cols() + width <= most) continue;
    next_check = basis.cols() + basis.cols() / 4;
    Spectrum ritz = symmetric_eigen(projected, count, workers);
    ritz.values.conservativeResize(count);
    // Only the last block leads out of the basis. The shifted matrix has a norm of about 2 at most.
    const Vector residuals = column_norms(product(next, ritz.vectors.bottomRows(width), workers));
    if (2 * residuals.cwiseQuotient(ritz.values).maxCoeff() > tolerance) continue;
    return Spectrum{scale * (kShift - ritz.values.array().inverse()),
                    product(basis, ritz.vectors, workers)};
  }
  return {};
}

}  // namespace orkcca::detail
