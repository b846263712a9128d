#include "features/landmark_moments.hpp"

#include "base/memory.hpp"
#include "linalg/backend.hpp"
#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// Works out one view's features in precision T.
template <class T>
class FeatureWriter {
 public:
  FeatureWriter(const Landmarks& landmarks, Workers& workers)
      : map_(landmarks.map),
        basis_(landmarks.coarse ? map_.basis->rough() : *map_.basis),
        subtracted_(map_.baseline + product(map_.triangle, landmarks.center, workers)) {
    if constexpr (std::is_same_v<T, float>) {
      inverse_ = inverse_of_lower(map_.triangle, workers).cast<float>();
    }
  }

  /// One column of `out` per row. Returns the rows' share of the trace of the anchored kernel.
  double write(RowMatrix rows, Strided<T> out, Workers& workers) const {
    const Index rank = map_.rank(), step = basis_.block_width();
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
      backend::multiply_triangular(inverse_, out);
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
  const NystromMap& map_;
  Basis basis_;
  Vector subtracted_;
  Eigen::MatrixXf inverse_;
};

template <class T>
Matrix moments_in(const Views& data, const PerView<Landmarks>& landmarks, Workers& workers) {
  const PerView<Index> rank{landmarks.x.map.rank(), landmarks.y.map.rank()};
  const PerView<FeatureWriter<T>> writers{{landmarks.x, workers}, {landmarks.y, workers}};
  const Index size = rank.x + rank.y + 1, n = data.x->rows();
  constexpr Index kPiece = 384;
  const auto add = [&](Index first, Index count, Matrix& sum) {
    workers.report("landmark route", real(first) / real(n));
    Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic> features(size, count);
    prefer_huge_pages(features.data(), features.size());
    features.bottomRows(1).setOnes();
    Matrix traces(2, ceil_div(count, kPiece));
    workers.each(traces.size(), [&](Index task) {
      const int view = static_cast<int>(task % 2);
      const Index start = task / 2 * kPiece, rows = std::min(kPiece, count - start);
      traces(task) =
          writers[view].write(read_rows(*data[view], kViewName[view], first + start, rows),
                              features.block(view * rank.x, start, rank[view], rows), workers);
    });
    sum.col(size).head(2) += traces.rowwise().sum();
    if constexpr (std::is_same_v<T, float>) {
      add_self_product(features, sum.leftCols(size), workers);
    } else {
      add_self_product(1, features, sum.leftCols(size), workers);
    }
  };
  return sum_over(n, size < 700 ? kPiece : 8 * kPiece, size, size + 1, workers, add);
}

}  // namespace

Matrix landmark_moments(const Data& x, const Data& y, const PerView<Landmarks>& landmarks,
                        Workers& workers) {
  return (landmarks.x.coarse ? moments_in<float> : moments_in<double>)({&x, &y}, landmarks,
                                                                       workers);
}

}  // namespace orkcca::detail
