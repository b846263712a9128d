// Block Lanczos with full reorthogonalisation, for C T w = theta w with T positive semidefinite.
// It keeps each vector w with its image z = T w, and runs in the inner product w' z.
#pragma once

#include "base/workers.hpp"
#include "linalg/strided.hpp"

namespace orkcca::detail {

/// C z, and the inner products of its columns with the vectors whose images are z.
struct LanczosStep {
  Matrix next, products;
};

struct Pencil {
  using Operator = std::function<Matrix(const Matrix&)>;

  Index size;
  Operator t;
  std::function<LanczosStep(const Matrix& z)> step;
  double noise = 0;  ///< What rounding may add to w' T w, over w' w.
  /// Whether the inner product is (w + z)' z. C T must be self-adjoint in it.
  bool adds_image = false;
  /// Removes from w what T is known not to see. It would grow from step to step, unchecked.
  std::function<void(Matrix& w)> drop_null_space = {};
};

/// The step of a symmetric C in the plain inner product.
std::function<LanczosStep(const Matrix&)> symmetric_step(Pencil::Operator c, Workers& workers);

class Lanczos {
 public:
  /// The residual that a pair may have, given all Ritz values.
  using Allowed = std::function<double(const Vector& values, Index pair)>;

  /// From a random block, and with room for `most` vectors.
  Lanczos(const Pencil& pencil, Index width, Index most, Workers& workers);

  /// False if the room ends first, or if T has no more directions to give.
  bool grow_to(Index vectors);
  /// Solves the problem in the space so far, for the residuals of the `count` largest pairs.
  void solve(Index count);
  /// All Ritz values, descending.
  const Vector& values() const { return values_; }
  Vector residuals() const;

  /// Grows until the `count` largest pairs converge, looking from `first_look` vectors on. False if
  /// they do not, or if a tie as wide as the block may hide more of them.
  [[nodiscard]] bool converge(Index count, Index first_look, const Allowed& allowed);

  /// The Ritz vectors w, as coordinates in the basis.
  const Matrix& ritz() const { return ritz_; }
  /// Those of C T w.
  Matrix stepped() const;
  Matrix vectors(const Matrix& coordinates) const;
  Matrix images(const Matrix& coordinates) const;

 private:
  bool add_block(Matrix w);

  const Pencil& pencil_;
  Workers& workers_;
  Index width_, most_;
  Index known_ = 0;  ///< The columns of the bases. The last block is not yet in the space.
  Matrix z_, w_;
  Matrix projected_;  ///< C T in the basis. But for rounding it is symmetric and block tridiagonal.
  Vector values_;
  Matrix ritz_;
};

}  // namespace orkcca::detail
