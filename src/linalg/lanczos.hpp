// Block Lanczos with full reorthogonalisation, for C T w = theta w with T positive semidefinite.
// It keeps each vector w with its image z = T w, and runs in the inner product w' z.
#pragma once

#include <optional>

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
};

/// The step of a symmetric C in the plain inner product.
std::function<LanczosStep(const Matrix&)> symmetric_step(Pencil::Operator c, Workers& workers);

/// Vectors w with their images z.
struct Imaged {
  Matrix w, z;
};

struct LanczosPairs {
  Vector values;  ///< Descending.
  Imaged ritz;
  Imaged residuals;  ///< C T w - theta w
};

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
  const Vector& values() const { return values_; }
  Vector residuals() const { return column_norms(leaving_); }

  /// The `count` largest pairs, looked for from `first_look` vectors on. Nothing if they do not
  /// converge, or if a tie as wide as the block may hide more of them.
  std::optional<LanczosPairs> converge(Index count, Index first_look, const Allowed& allowed);

 private:
  bool add_block(Matrix w);
  Imaged combine(Index first, const Matrix& coordinates) const;

  const Pencil& pencil_;
  Workers& workers_;
  Index width_, most_;
  Index known_ = 0;  ///< The columns of the bases. The last block is not yet in the space.
  Matrix z_, w_;
  Matrix
      projected_;  ///< The lower triangle of C T in the basis, with the last block's rows below it.
  Vector values_;
  Matrix ritz_,
      leaving_;  ///< The Ritz vectors in the space, and their residuals in the last block.
};

}  // namespace orkcca::detail
