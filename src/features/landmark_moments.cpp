#include "features/landmark_moments.hpp"

#include "linalg/products.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {
namespace {

/// Rows are taken in runs, and the features of a batch of those are at hand at once.
constexpr Index kRunRows = 384, kBatchRuns = 8;

/// Adds the lower triangle of f f' to `sum`, where f is all views' features, each from its start
/// on, and last a 1 and the confounds. Returns the traces.
template <class T, class Stored>
Vector add_batch(const ResidualRows& rows, Index first, Index count,
                 const ByView<Writer<T>>& writers, const Indices& ranks, const Indices& starts,
                 Out sum, Workers& workers) {
  // In units of the largest weight, single precision has the range.
  const double scale = or_ones(weights_in(rows.weights, first, count), 1).maxCoeff();
  const Index views = rows.views.size(), confounds = rows.confounds.cols();
  constexpr Index kRowsPerStep = std::is_integral_v<Stored> ? 2 : 1;
  const auto rows_of = [&](Index run) { return std::min(kRunRows, count - run * kRunRows); };
  std::vector<Packed<Stored>> runs(ceil_div(count, kRunRows));
  for (Index run = 0; run < count_of(runs); ++run) {
    runs[run].resize(ceil_div(rows_of(run), kRowsPerStep), sum.rows);
  }
  Matrix traces(views, count_of(runs));
  workers.each(traces.size(), [&](Index task) {
    const Index view = task % views, run = task / views, rank = ranks[view];
    const bool last = view + 1 == views;
    // A spare panel keeps the rows from falling on the same lines of the cache.
    const Index padded = kPanelOf<T> * ceil_div(rank + (last ? 1 + confounds : 0), kPanelOf<T>);
    Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic> features(padded | kPanelOf<T>, rows_of(run));
    features.middleRows(rank, padded - rank).setConstant(last);
    const Index start = first + run * kRunRows;
    const Vector diagonal = writers[view](rows.views[view], start, features.topRows(rank), workers),
                 weights = weights_in(rows.weights, start, rows_of(run));
    traces(task) = diagonal.dot(or_ones(weights, rows_of(run)));
    if (last) {
      features.middleRows(rank + 1, confounds) =
          rows.confounds.middleRows(start, rows_of(run)).transpose().template cast<T>();
    }
    for (Index i = 0; i < weights.size(); ++i) {
      features.col(i).head(padded) *= static_cast<T>(std::sqrt(weights[i] / scale));
    }
    if constexpr (std::is_integral_v<Stored>) {
      fill_shortened(simd_for(workers), features.topRows(padded).transpose(), starts[view],
                     runs[run]);
    } else {
      runs[run].fill(0, starts[view], features.topRows(padded).transpose());
    }
  });
  add_self_product(scale, runs.data(), count_of(runs), sum, workers);
  return traces.rowwise().sum();
}

/// Features are worked out in precision T, and multiplied as Stored.
template <class T, class Stored = T>
LandmarkSums sums_in(const ResidualRows& rows, const ByView<Landmarks>& landmarks,
                     const Links& links, Workers& workers) {
  const Index views = rows.views.size(), n = rows.views.rows(), confounds = rows.confounds.cols();
  const Indices ranks = collect(views, [&](Index view) { return rank_of(landmarks[view].map); });
  const auto writers =
      collect(views, [&](Index view) { return writer_for<T>(landmarks[view], workers); });
  const Indices starts = starts_of(
      collect(views, [&](Index view) { return kPanelOf<T> * ceil_div(ranks[view], kPanelOf<T>); }));
  // One pass fills one matrix, whose last column takes the traces.
  const Index one = starts[views - 1] + ranks.back(), size = one + 1 + confounds;
  const auto add = [&](Index first, Index count, Matrix& sum) {
    workers.report("landmark route", real(first) / real(n));
    sum.col(size).head(views) += add_batch<T, Stored>(rows, first, count, writers, ranks, starts,
                                                      sum.leftCols(size), workers);
  };
  Matrix sum = sum_over(n, kRunRows * (size < 700 ? 1 : kBatchRuns), size, size + 1, workers, add);

  LandmarkSums sums{ByView<Matrix>(views), std::vector<Matrix>(links.all().size()),
                    ByView<Vector>(views), ByView<Matrix>(views), sum.col(size).head(views)};
  // From the last view back, so that the matrix shrinks as its blocks are taken.
  for (Index view = views - 1; view >= 0; --view) {
    const auto block = [&](Index other) {
      return sum.block(starts[other], starts[view], ranks[other], ranks[view]);
    };
    mirror_lower(sums.own[view] = block(view), workers);
    sums.features[view] = sum.row(one).segment(starts[view], ranks[view]);
    sums.confounded[view] = sum.block(one + 1, starts[view], confounds, ranks[view]);
    for (Index i = 0; i < count_of(links.all()); ++i) {
      const Links::Link& link = links.all()[i];
      if (link.a != view) continue;
      sums.cross[i] = link.b == view ? sums.own[view] : Matrix(block(link.b).transpose());
    }
    sum.conservativeResize(size, starts[view]);
  }
  return sums;
}

template <class T>
void add_each(std::vector<T>& sums, const std::vector<T>& more) {
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += more[i];
}

}  // namespace

LandmarkSums LandmarkSums::of(const ResidualRows& rows, const ByView<Landmarks>& landmarks,
                              const Links& links, Workers& workers) {
  const Landmarks& own = landmarks[0];
  const auto sums = !own.coarse                                   ? sums_in<double>
                    : own.shortened && simd_for(workers).in_short ? sums_in<float, ShortPair>
                                                                  : sums_in<float>;
  return sums(rows, landmarks, links, workers);
}

Indices LandmarkSums::ranks() const {
  return collect(count_of(own), [&](Index view) { return own[view].rows(); });
}

LandmarkSums LandmarkSums::merged(const LandmarkSums& other) const {
  LandmarkSums both = *this;
  add_each(both.own, other.own);
  add_each(both.cross, other.cross);
  add_each(both.features, other.features);
  add_each(both.confounded, other.confounded);
  both.traces += other.traces;
  return both;
}

}  // namespace orkcca::detail
