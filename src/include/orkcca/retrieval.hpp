// Finding the rows of one view that match a row of another.
#pragma once

#include "orkcca/model.hpp"

namespace orkcca {

namespace detail {
struct UnitRows;
}

/// The best k for each query, best first, and among equals the earliest.
struct Matches {
  Index k = 0;
  std::vector<Index> indices;  ///< Those of query i start at i * k.
  std::vector<double> similarities;
};

/// Vectors that are prepared once for exact searches by cosine. A vector of zeros has a cosine of 0
/// with any other. It never changes: copies are cheap and threads may share one.
class ORKCCA_API Candidates {
 public:
  explicit Candidates(const Data& vectors, const Run& run = {});

  Matches nearest(const Data& queries, Index k, const Run& run = {}) const;
  /// A row for each candidate, of length 1, so that inner products rank as cosines do.
  SharedView<RowMatrix> vectors() const {
    const detail::Span span = by_rows();
    return {span.values, span.cols, span.rows, rows_};
  }

 private:
  detail::Span by_rows() const;

  std::shared_ptr<const detail::UnitRows> rows_;
};

/// What each variate is multiplied by before a search: its component's correlation, as a share of
/// the largest, to this power.
ORKCCA_API std::vector<double> retrieval_weights(const Model& model, double power);

/// Matches rows of X with rows of Y, by the cosine of their weighted variates. For confounds or
/// other views, give Candidates the variates times retrieval_weights().
class Retriever {
 public:
  Retriever(Model model, const Data& y, double power = 2, const Run& run = {})
      : model_(std::move(model)),
        weights_(retrieval_weights(model_, power)),
        candidates_(weighted(model_.transform_y(y, run)), run) {}

  Matches query(const Data& x, Index k, const Run& run = {}) const {
    return candidates_.nearest(query_vectors(x, run), k, run);
  }

  /// For another index: what to put into it, and what to ask it for the largest inner products of.
  SharedView<RowMatrix> vectors() const { return candidates_.vectors(); }
  RowMatrix query_vectors(const Data& x, const Run& run = {}) const {
    return weighted(model_.transform(x, run));
  }

 private:
  RowMatrix weighted(RowMatrix variates) const {
    variates.array().rowwise() *= Eigen::RowVectorXd::Map(weights_.data(), variates.cols()).array();
    return variates;
  }

  Model model_;
  std::vector<double> weights_;
  Candidates candidates_;
};

}  // namespace orkcca
