#include "features/landmark_moments.hpp"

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
        subtracted_(map_.baseline + product(map_.triangle, landmarks.center, workers)) {
    if constexpr (std::is_same_v<T, float>) {
      inverse_ = inverse_of_lower(map_.triangle, workers).cast<float>();
      const Basis& basis = *map_.basis;
      // Then rounding the rows costs the kernel no more than rounding its values does.
      const bool near_center = basis.kernel().expand && *basis.kernel().spec.gamma * basis.rows().rowwise().squaredNorm().maxCoeff() < 4 && std::abs(std::log10(*basis.kernel().spec.gamma)) < 20;
      if (near_center) rows_ = map_.basis->rows().cast<float>();
    }
  }

  /// One column of `out` per row. Returns the rows' share of the trace of the anchored kernel.
  double write(RowMatrix rows, Strided<T> out, Workers& workers) const {
    const Basis& basis = *map_.basis;
    const Index rank = map_.rank();
    basis.kernel().prepare(rows);
    RowMatrix values(rows.rows(), rank + 1);
    if (rows_.size() > 0) {
      Eigen::MatrixXf products(rank + 1, rows.rows());
      backend::multiply<float>(1, rows_, Eigen::MatrixXf(rows.transpose().cast<float>()), 0, products);
      for (Index i = 0; i < rows.rows(); ++i) {
        basis.from_products(&rows(i, 0), products.col(i).cast<double>(), &values(i, 0), workers);
      }
    } else {
      constexpr Index kCached = 216;
      for (Index first = 0; first <= rank; first += kCached) {
        basis.evaluate(rows, first, values.middleCols(first, std::min(kCached, rank + 1 - first)),
                       workers);
      }
    }
    for (Index i = 0; i < rows.rows(); ++i) {
      for (Index j = 0; j < rank; ++j) {
        out.at(0, i)[j] = static_cast<T>(values(i, j) - values(i, rank) - subtracted_[j]);
      }
    }
    if constexpr (std::is_same_v<T, float>) {
      backend::multiply_triangular(inverse_, out);
    } else {
      solve_triangular(map_.triangle, out, workers);
    }
    const auto diagonal = [&](const RowMatrix& of) {
      return kernel_diagonal(basis.kernel(), of, basis.name(), workers).sum();
    };
    return diagonal(rows) - 2 * values.col(rank).sum() +
           real(rows.rows()) * diagonal(basis.rows().bottomRows(1));
  }

 private:
  const NystromMap& map_;
  Vector subtracted_;
  Eigen::MatrixXf inverse_, rows_;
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
    features.bottomRows(1).setOnes();
    Matrix traces(2, ceil_div(count, kPiece));
    workers.each(traces.size(), [&](Index task) {
      const int view = static_cast<int>(task % 2);
      const Index start = task / 2 * kPiece, rows = std::min(kPiece, count - start);
      traces(task) = writers[view].write(read_rows(*data[view], kViewName[view], first + start, rows),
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
  const bool coarse = landmarks.x.coarse && landmarks.y.coarse;
  return (coarse ? moments_in<float> : moments_in<double>)({&x, &y}, landmarks, workers);
}

}  // namespace orkcca::detail
