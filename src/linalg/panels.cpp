#include "linalg/panels.hpp"

#include <cstring>

#include "base/memory.hpp"

namespace orkcca::detail {

template <class T>
void Packed<T>::resize(Index depth, Index cols) {
  depth_ = depth;
  cols_ = cols;
  if constexpr (std::is_integral_v<T>) scales_.resize(kWidth * ceil_div(cols, kWidth));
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

void fill_shortened(const Simd& simd, Strided<const float> columns, Index first,
                    Packed<ShortPair>& out) {
  for (Index j = 0; j < columns.cols; j += out.kWidth) {
    simd.shorten({columns.at(0, j), columns.stride, columns.rows, out.at(0, first + j),
                  out.scales(first + j)});
  }
}

Support support_of(In rows) {
  Support support(ceil_div(rows.rows, kPanel));
  Eigen::ArrayXd sizes(rows.cols);
  Index kept = 0;
  for (Index group = 0; group < count_of(support); ++group) {
    sizes.setZero();
    for (Index i = group * kPanel; i < std::min((group + 1) * kPanel, rows.rows); ++i) {
      sizes += Eigen::Map<const Eigen::ArrayXd>(rows.at(i, 0), rows.cols).abs();
    }
    std::vector<std::int32_t>& columns = support[group];
    columns.resize(rows.cols);
    Index count = 0;
    for (Index j = 0; j < rows.cols; ++j) {
      columns[count] = static_cast<std::int32_t>(j);
      count += sizes[j] != 0;
    }
    columns.resize(count);
    kept += count;
    if (5 * kept > 4 * (group + 1) * rows.cols) return {};
  }
  return support;
}

template <class T>
void pair(const Simd& simd, Pairing pairing, Strided<const T> a, const Packed<T>& b, Index first,
          Index count, Out out, const Support::value_type* support) {
  // The last run may be longer, since a short one is slow.
  const Index step =
      ceil_div(b.depth(), std::max<Index>((b.depth() + kRunDepth / 3) / kRunDepth, 1));
  const Index height = support ? kPanel : a.rows, cols = whole_panels(count);
  for (Index t = 0; t < b.depth(); t += step) {
    for (Index i = 0; i < a.rows; i += height) {
      // The steps of a support count from column 0.
      const Index from = support ? 0 : t, depth = std::min(step, b.depth() - t);
      const auto run = a.block(i, from, std::min(height, a.rows - i), depth);
      Accumulation<T> job{
          run.rows,   depth, cols,  scalar_side(run), b.vectors(from, first), out.at(i, 0),
          out.stride, 1,     t > 0, pairing};
      if (support) {
        const auto& columns = support[i / kPanel];
        const std::int32_t* end = columns.data() + columns.size();
        job.steps = std::lower_bound(columns.data(), end, t);
        job.depth = std::lower_bound(job.steps, end, t + depth) - job.steps;
      }
      if (job.depth > 0 || t == 0) simd.accumulate(job);
    }
  }
}

template class Packed<double>;
template class Packed<float>;
template class Packed<ShortPair>;
template void pair(const Simd&, Pairing, In, const Panels&, Index, Index, Out,
                   const Support::value_type*);
template void pair(const Simd&, Pairing, Strided<const float>, const Packed<float>&, Index, Index,
                   Out, const Support::value_type*);

}  // namespace orkcca::detail
