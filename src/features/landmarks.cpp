#include "features/landmarks.hpp"

#include "linalg/products.hpp"
#include "linalg/triangular.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {
namespace {

/// Works out one view's Nystrom features in precision T.
template <class T>
class NystromWriter {
 public:
  NystromWriter(const Landmarks& landmarks, Workers& workers)
      : map_(std::get<NystromMap>(landmarks.map)),
        basis_(landmarks.coarse ? map_.basis->rough() : *map_.basis),
        subtracted_(map_.baseline + product(map_.triangle, landmarks.center, workers)) {
    if constexpr (std::is_same_v<T, float>) {
      inverse_.assign(
          Eigen::MatrixXf(inverse_of_lower(map_.triangle, workers).cast<float>()).transpose());
    }
  }

  Vector operator()(const Data& data, Index first_row, Strided<T> out, Workers& workers) const {
    const Index rank = map_.rank(), step = Basis::kBlockWidth;
    // The anchor is the last basis row, so the blocks go from last to first.
    RowMatrix values(out.cols, std::min(step, rank + 1));
    const Basis::Query query = basis_.prepare(data, first_row, out.cols, workers);
    Vector to_anchor;
    for (Index first = rank / step * step; first >= 0; first -= step) {
      const Index count = std::min(step, rank + 1 - first);
      basis_.evaluate(query, first, values.leftCols(count), workers);
      if (to_anchor.size() == 0) to_anchor = values.col(count - 1);
      const Index pivots = std::min(count, rank - first);
      if constexpr (std::is_same_v<T, float>) {
        simd_for(workers).narrow({values.data(), values.cols(), out.cols, pivots, to_anchor.data(),
                                  subtracted_.data() + first, out.at(first, 0), out.stride});
      } else {
        for (Index i = 0; i < out.cols; ++i) {
          Eigen::Map<Vector>(out.at(first, i), pivots) =
              values.row(i).head(pivots).transpose().array() - to_anchor[i] -
              subtracted_.segment(first, pivots).array();
        }
      }
    }
    if constexpr (std::is_same_v<T, float>) {
      multiply_by_inverse(out, simd_for(workers));
    } else {
      solve_triangular(map_.triangle, out, workers);
    }
    return (basis_.diagonal(query, workers) - 2 * to_anchor).array() +
           basis_.diagonal(basis_.rows().bottomRows(1), workers)[0];
  }

 private:
  /// From the last rows up, since each needs only those above it.
  void multiply_by_inverse(Strided<float> b, const Simd& simd) const {
    constexpr Index kHeight = 3 * kPanelOf<float>;
    Matrix sums(kHeight, b.cols);
    for (Index first = (b.rows - 1) / kHeight * kHeight; first >= 0; first -= kHeight) {
      const Index end = std::min(first + kHeight, b.rows);
      for (Index t = 0; t < end; t += 2 * kRunDepth) {
        simd.in_single({b.cols,
                        std::min(2 * kRunDepth, end - t),
                        end - first,
                        {b.at(t, 0), b.stride, 1},
                        inverse_.vectors(t, first),
                        sums.data(),
                        kHeight,
                        1,
                        t > 0});
      }
      simd.narrow(
          {sums.data(), kHeight, b.cols, end - first, nullptr, nullptr, b.at(first, 0), b.stride});
    }
  }

  const NystromMap& map_;
  Basis basis_;
  Vector subtracted_;
  Packed<float> inverse_;  ///< Of the triangle, transposed.
};

}  // namespace

template <class T>
Writer<T> writer_for(const Landmarks& landmarks, Workers& workers) {
  const auto* linear = std::get_if<LinearMap>(&landmarks.map);
  if (!linear) return NystromWriter<T>(landmarks, workers);
  return [projector = linear->to_features()](const Data& data, Index first, Strided<T> out,
                                             Workers& threads) -> Vector {
    const RowMatrix features = projector.apply(rows_in(data, first, out.cols), threads);
    for (Index i = 0; i < out.cols; ++i) {
      for (Index j = 0; j < out.rows; ++j) *out.at(j, i) = static_cast<T>(features(i, j));
    }
    return features.rowwise().squaredNorm();
  };
}

template Writer<double> writer_for(const Landmarks&, Workers&);
template Writer<float> writer_for(const Landmarks&, Workers&);

}  // namespace orkcca::detail
