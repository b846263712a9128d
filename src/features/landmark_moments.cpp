#include "features/landmark_moments.hpp"

#include "base/memory.hpp"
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

  /// One column of `out` per row. Returns the rows' share of the trace of the anchored kernel.
  double operator()(RowMatrix rows, Strided<T> out, Workers& workers) const {
    const Index rank = map_.rank(), step = Basis::kBlockWidth;
    basis_.kernel().prepare(rows);
    // The anchor is the last basis row, so the blocks go from last to first.
    RowMatrix values(rows.rows(), std::min(step, rank + 1));
    Vector to_anchor;
    for (Index first = rank / step * step; first >= 0; first -= step) {
      const Index count = std::min(step, rank + 1 - first);
      basis_.evaluate(rows, first, values.leftCols(count), workers);
      if (to_anchor.size() == 0) to_anchor = values.col(count - 1);
      for (Index i = 0; i < rows.rows(); ++i) {
        for (Index j = first; j < std::min(first + count, rank); ++j) {
          out.at(0, i)[j] = static_cast<T>(values(i, j - first) - to_anchor[i] - subtracted_[j]);
        }
      }
    }
    if constexpr (std::is_same_v<T, float>) {
      multiply_by_inverse(out, simd_for(workers));
    } else {
      solve_triangular(map_.triangle, out, workers);
    }
    const auto diagonal = [&](const RowMatrix& of) {
      return kernel_diagonal(basis_.kernel(), of, basis_.name(), workers).sum();
    };
    return diagonal(rows) - 2 * to_anchor.sum() +
           real(rows.rows()) * diagonal(basis_.rows().bottomRows(1));
  }

 private:
  /// From the last rows up, since each needs only those above it.
  void multiply_by_inverse(Strided<float> b, const Simd& simd) const {
    constexpr Index kHeight = 6 * kPanelOf<float>;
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
      for (Index j = 0; j < b.cols; ++j) {
        Eigen::Map<Eigen::VectorXf>(b.at(first, j), end - first) =
            sums.col(j).head(end - first).cast<float>();
      }
    }
  }

  const NystromMap& map_;
  Basis basis_;
  Vector subtracted_;
  Packed<float> inverse_;  ///< Of the triangle, transposed.
};

template <class T>
using Writer = std::function<double(RowMatrix rows, Strided<T> out, Workers&)>;

template <class T>
Writer<T> writer_for(const Landmarks& landmarks, Workers& workers) {
  const auto* linear = std::get_if<LinearMap>(&landmarks.map);
  if (!linear) return NystromWriter<T>(landmarks, workers);
  return [projector = linear->to_features()](RowMatrix rows, Strided<T> out, Workers& threads) {
    const RowMatrix features = projector.apply(std::move(rows), threads);
    for (Index i = 0; i < out.cols; ++i) {
      for (Index j = 0; j < out.rows; ++j) *out.at(j, i) = static_cast<T>(features(i, j));
    }
    return features.squaredNorm();
  };
}

template <class T>
LandmarkSums sums_in(const Dataset& data, const ByView<Landmarks>& landmarks, Workers& workers) {
  const Index views = data.size(), n = data.rows();
  const Indices ranks = collect(views, [&](Index view) { return rank_of(landmarks[view].map); });
  const auto writers =
      collect(views, [&](Index view) { return writer_for<T>(landmarks[view], workers); });
  // One pass fills one matrix: the features end in a 1, and a last column takes the traces.
  const Indices starts = starts_of(ranks);
  const Index total = starts.back(), size = total + 1;
  constexpr Index kPiece = 384;
  const auto add = [&](Index first, Index count, Matrix& sum) {
    workers.report("landmark route", real(first) / real(n));
    Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic> features(size, count);
    prefer_huge_pages(features.data(), features.size());
    features.bottomRows(1).setOnes();
    Matrix traces(views, ceil_div(count, kPiece));
    workers.each(traces.size(), [&](Index task) {
      const Index view = task % views, start = task / views * kPiece;
      const Index rows = std::min(kPiece, count - start);
      traces(task) = writers[view](read_rows(data[view], first + start, rows),
                                   features.block(starts[view], start, ranks[view], rows), workers);
    });
    sum.col(size).head(views) += traces.rowwise().sum();
    if constexpr (std::is_same_v<T, float>) {
      add_self_product(features, sum.leftCols(size), workers);
    } else {
      add_self_product(1, features, sum.leftCols(size), workers);
    }
  };
  const Matrix sum = sum_over(n, size < 700 ? kPiece : 8 * kPiece, size, size + 1, workers, add);
  return {sum.topLeftCorner(total, total), sum.row(total).head(total), sum.col(size).head(views)};
}

}  // namespace

LandmarkSums LandmarkSums::of(const Dataset& data, const ByView<Landmarks>& landmarks,
                              Workers& workers) {
  return (landmarks[0].coarse ? sums_in<float> : sums_in<double>)(data, landmarks, workers);
}

}  // namespace orkcca::detail
