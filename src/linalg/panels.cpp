#include "linalg/panels.hpp"

#include "base/memory.hpp"

namespace orkcca::detail {

Panels::Panels(In matrix)
    : values_(matrix.rows * kPanel, ceil_div(matrix.cols, kPanel)), cols_(matrix.cols) {
  prefer_huge_pages(values_.data(), values_.size());
  double* out = values_.data();
  for (Index first = 0; first < cols_; first += kPanel) {
    for (Index t = 0; t < matrix.rows; ++t) {
      for (Index j = first; j < first + kPanel; ++j) *out++ = j < cols_ ? *matrix.at(t, j) : 0;
    }
  }
}

void Panels::pair(const Simd& simd, Pairing pairing, In a, Index first, Index count,
                  Out out) const {
  constexpr Index kCachedDepth = 400;
  const Index step = ceil_div(depth(), ceil_div(depth(), kCachedDepth));
  for (Index t = 0; t < depth(); t += step) {
    simd.accumulate({pairing, t > 0, a.rows, std::min(step, depth() - t), ceil_div(count, kPanel),
                     a.data + t, a.stride, 1, &values_(t * kPanel, first / kPanel), values_.rows(),
                     kPanel, out.data, out.stride, kPanel});
  }
}

void Panels::add_product(const Simd& simd, In a, Index first, Out out) const {
  simd.accumulate({Pairing::product, true, a.rows, a.cols, values_.cols(), a.data, a.stride, 1,
                   &values_(first * kPanel, 0), values_.rows(), kPanel, out.data, out.stride,
                   kPanel});
}

}  // namespace orkcca::detail
