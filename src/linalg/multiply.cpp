#include "linalg/multiply.hpp"

namespace orkcca::detail {
namespace {

/// A factor is thin up to this many columns.
constexpr Index kThin = 48;
/// The processor prefetches along this many columns at once.
constexpr Index kStreams = 32;

void multiply_vector(const Simd& simd, double alpha, In a, In b, double* c) {
  const Vector x = Vector::NullaryExpr(b.rows, [&](Index t) { return alpha * *b.at(t, 0); });
  simd.matrix_vector(
      a.row_major ? MatrixVector{a.data, a.cols, a.rows, a.stride, nullptr, nullptr, x.data(), c}
                  : MatrixVector{a.data, a.rows, a.cols, a.stride, x.data(), c, nullptr, nullptr});
}

void multiply_packed(const Simd& simd, double alpha, In a, In b, Out c) {
  // Kept by the thread, since fresh pages cost more than a small product.
  thread_local Panels left, right;
  const bool packs_right = b.row_major && c.rows > kThin;
  const Index depth = ceil_div(a.cols, ceil_div(a.cols, kRunDepth));
  for (Index t = 0; t < a.cols; t += depth) {
    const In run = b.middle_rows(t, std::min(depth, a.cols - t));
    if (packs_right) right.assign(run);
    for (Index i = 0; i < c.rows; i += kCachedRows) {
      left.assign(a.block(i, t, std::min(kCachedRows, c.rows - i), run.rows).transposed());
      for (Index j = 0, step = packs_right ? kPanel : c.cols; j < c.cols; j += step) {
        simd.in_double({std::min(step, c.cols - j), run.rows, left.cols(),
                        packs_right ? right.scalars(j) : scalar_side(run.transposed()),
                        left.vectors(0, 0), c.at(i, j), c.stride, alpha});
      }
    }
  }
}

/// Column-major `a` is the vector side as it is, but for a last panel that is not whole.
void multiply_in_place(const Simd& simd, double alpha, In a, In b, Out c) {
  const Index whole = c.rows / kPanel * kPanel, rest = c.rows - whole;
  const Index depth = a.stride <= 4 * kStreams ? kRunDepth : kStreams;
  for (Index t = 0; t < a.cols && whole > 0; t += depth) {
    const In run = b.middle_rows(t, std::min(depth, a.cols - t));
    simd.in_double({c.cols,
                    run.rows,
                    whole,
                    scalar_side(run.transposed()),
                    {a.at(0, t), kPanel, a.stride},
                    c.data,
                    c.stride,
                    alpha});
  }
  if (rest == 0) return;
  multiply_packed(simd, alpha, a.middle_rows(whole, rest), b, c.middle_rows(whole, rest));
}

/// Row-major `a` is the scalar side as it is, of the transposed product.
void multiply_transposed(const Simd& simd, double alpha, In a, In b, Out c) {
  Matrix flipped = Matrix::Zero(whole_panels(c.cols), c.rows);
  thread_local Panels thin;
  // Long runs along few rows of `a` suit the prefetcher, and the thin factor stays in the cache.
  for (Index t = 0; t < a.cols; t += 4 * kRunDepth) {
    thin.assign(b.middle_rows(t, std::min(4 * kRunDepth, a.cols - t)));
    simd.in_double({c.rows, thin.depth(), flipped.rows(), scalar_side(a.middle_cols(t, 1)),
                    thin.vectors(0, 0), flipped.data(), flipped.rows(), alpha});
  }
  for (Index j = 0; j < c.cols; ++j) {
    Eigen::Map<Vector>(c.at(0, j), c.rows) += flipped.row(j).transpose();
  }
}

}  // namespace

void multiply(const Simd& simd, double alpha, In a, In b, Out c) {
  if (c.rows == 0 || c.cols == 0 || a.cols == 0) return;
  if (c.cols == 1) return multiply_vector(simd, alpha, a, b, c.data);
  if (c.cols > kThin) return multiply_packed(simd, alpha, a, b, c);
  if (!a.row_major) return multiply_in_place(simd, alpha, a, b, c);
  (c.rows > c.cols ? multiply_transposed : multiply_packed)(simd, alpha, a, b, c);
}

template <class T>
void multiply_self(const Simd& simd, double alpha, const Packed<T>& p, Index i, Index height,
                   Index j, Index width, Out c) {
  constexpr Index kSide = kPanelOf<T>;
  const Index end = i + height;
  for (Index col = j; col < std::min(j + width, end); col += kSide) {
    const Index count = std::min(kSide, j + width - col), first = std::max(i, col);
    // The block on the diagonal is worked out whole, and its upper part put back.
    double above[kSide][kSide];
    for (Index b = 1; first == col && b < count; ++b) std::copy_n(c.at(col, col + b), b, above[b]);
    Accumulation<T> job{
        count,    p.depth(), end - first, p.scalars(col), p.vectors(0, first), c.at(first, col),
        c.stride, alpha};
    job.row_scales = p.scales(col);
    job.col_scales = p.scales(first);
    simd.accumulate(job);
    for (Index b = 1; first == col && b < count; ++b) std::copy_n(above[b], b, c.at(col, col + b));
  }
}

template void multiply_self(const Simd&, double, const Panels&, Index, Index, Index, Index, Out);
template void multiply_self(const Simd&, double, const Packed<float>&, Index, Index, Index, Index,
                            Out);
template void multiply_self(const Simd&, double, const Packed<ShortPair>&, Index, Index, Index,
                            Index, Out);

}  // namespace orkcca::detail
