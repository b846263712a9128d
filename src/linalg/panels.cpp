#include "linalg/panels.hpp"

#include <cstring>

#include "base/memory.hpp"

namespace orkcca::detail {

template <class T>
void Packed<T>::resize(Index depth, Index cols) {
  depth_ = depth;
  cols_ = cols;
  const Index size = panel() * ceil_div(cols, kWidth);
  if (size <= values_.size()) return;
  values_.resize(size);
  prefer_huge_pages(values_.data(), size);
}

template <class T>
void Packed<T>::fill(Index step, Index first, Strided<const T> columns) {
  const Index depth = columns.rows, stride = columns.stride, whole = columns.cols / kWidth * kWidth;
  // Along the matrix's own lines, so that few of them are read at once.
  if (columns.row_major) {
    for (Index band = 0; band < depth; band += kPanel) {
      for (Index j = 0; j < whole; j += kWidth) {
        T* out = at(step, first + j);
        for (Index t = band; t < std::min(band + kPanel, depth); ++t) {
          std::memcpy(out + t * kWidth, columns.data + t * stride + j, kWidth * sizeof(T));
        }
      }
    }
  } else {
    for (Index j = 0; j < whole; j += kWidth) {
      T* __restrict out = at(step, first + j);
      const T* in = columns.data + j * stride;
      for (Index t = 0; t < depth; ++t) {
        for (Index lane = 0; lane < kWidth; ++lane) out[t * kWidth + lane] = in[lane * stride + t];
      }
    }
  }
  if (whole == columns.cols) return;
  T* out = at(step, first + whole);
  std::fill_n(out, depth * kWidth, T{0});
  for (Index j = whole; j < columns.cols; ++j) {
    for (Index t = 0; t < depth; ++t) out[t * kWidth + j - whole] = *columns.at(t, j);
  }
}

template <class T>
void pair(const Simd& simd, Pairing pairing, Strided<const T> a, const Packed<T>& b, Index first,
          Index count, Out out) {
  // The last run may be longer, since a short one is slow.
  const Index step =
      ceil_div(b.depth(), std::max<Index>((b.depth() + kRunDepth / 3) / kRunDepth, 1));
  for (Index t = 0; t < b.depth(); t += step) {
    const auto run = a.middle_cols(t, std::min(step, b.depth() - t));
    simd.accumulate(Accumulation<T>{a.rows, run.cols, whole_panels(count), scalar_side(run),
                                    b.vectors(t, first), out.data, out.stride, 1, t > 0, pairing});
  }
}

template class Packed<double>;
template class Packed<float>;
template void pair(const Simd&, Pairing, In, const Panels&, Index, Index, Out);
template void pair(const Simd&, Pairing, Strided<const float>, const Packed<float>&, Index, Index,
                   Out);

}  // namespace orkcca::detail
