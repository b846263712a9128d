// Block Lanczos with full reorthogonalisation, for T C z = theta z with C symmetric and T positive
// semidefinite. It runs in the inner product w' T w, and keeps each vector z with its preimage w.
#pragma once

#include <optional>

#include "base/workers.hpp"
#include "linalg/strided.hpp"

namespace orkcca::detail {

struct Pencil {
  Index size;
  std::function<Matrix(const Matrix&)> t, c;
  double noise = 0;  ///< What rounding may add to w' T w, over w' w.
};

struct LanczosPairs {
  Vector values;  ///< Descending.
  Matrix vectors, preimages;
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
  const Vector& residuals() const { return residuals_; }

  /// The `count` largest pairs, looked for from `first_look` vectors on. Nothing if they do not
  /// converge, or if a tie as wide as the block may hide more of them.
  std::optional<LanczosPairs> converge(Index count, Index first_look, const Allowed& allowed);

 private:
  bool add_block(Matrix w);
  Matrix remove_known(Index first, Matrix& w) const;

  const Pencil& pencil_;
  Workers& workers_;
  Index width_, most_;
  Index known_ = 0;  ///< The columns of the bases. The last block is not yet in the space.
  Matrix z_, w_;
  Matrix projected_;  ///< The lower triangle of z' C z, with the last block's rows below it.
  Vector values_, residuals_;
  Matrix ritz_;
};

}  // namespace orkcca::detail
