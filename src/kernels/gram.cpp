#include "kernels/gram.hpp"

#include "linalg/products.hpp"

namespace orkcca::detail {
namespace {

using Tile = TileStore::Tile;

/// Rows are duplicates if their squared distance in feature space is rounding.
class DuplicateSearch {
 public:
  DuplicateSearch(const TrainingKernel& kernel, const Vector& spreads, Workers& workers)
      : halves_(-1e-13 / 2 * spreads.cwiseMax(spreads.mean())), first_(sequence(kernel.size())) {
    // The diagonal as the tiles will have it, since equal rows then give the same bits.
    const Index step = is_supplied(kernel.basis()->kernel().spec) ? TileStore::kSide : kPanel;
    workers.ranges(kernel.size(), TileStore::kSide, [&](Index start, Index total) {
      RowMatrix values(step, step);
      for (Index i = start; i < start + total; i += step) {
        const Index count = std::min(step, start + total - i);
        kernel.values().evaluate(kernel.prepared().middleRows(i, count), i,
                                 values.topLeftCorner(count, count), workers);
        halves_.segment(i, count) += values.diagonal().head(count) / 2;
      }
    });
  }

  void inspect(Index i, Index j, Tile tile) {
    for (Index row = 0; row < tile.rows(); ++row) {
      const Index earlier = std::min(tile.cols(), i + row - j);
      const auto closeness = tile.row(row).head(earlier) - halves_.segment(j, earlier).transpose();
      if (earlier == 0 || closeness.maxCoeff() < halves_[i + row]) continue;
      Index col = 0;
      while (closeness[col] < halves_[i + row]) ++col;
      const std::lock_guard<std::mutex> lock(mutex_);
      first_[i + row] = std::min(first_[i + row], j + col);
    }
  }

  /// Rows whose confounds differ by more than rounding stay apart.
  Indices found(const Matrix& confounds) {
    const double allowed = 1e-10 * confounds.norm() / std::sqrt(real(confounds.rows()));
    for (Index i = 0; i < count_of(first_); ++i) {
      const Index earlier = first_[first_[i]];
      first_[i] = (confounds.row(i) - confounds.row(earlier)).norm() <= allowed ? earlier : i;
    }
    return first_ == sequence(count_of(first_)) ? Indices() : first_;
  }

 private:
  Vector halves_;
  Indices first_;
  std::mutex mutex_;
};

}  // namespace

CenteredGram::CenteredGram(const TrainingKernel& kernel, const Adjustment& adjustment,
                           TileStorage storage, const Vector& spreads, Workers& workers)
    : adjustment_(adjustment), tiles_(kernel.size(), storage, [&](Index i, Index j, Tile tile) {
        kernel.values().evaluate(kernel.prepared().middleRows(i, tile.rows()), j, tile, workers);
      }) {
  std::optional<DuplicateSearch> search;
  if (spreads.size() > 0) search.emplace(kernel, spreads, workers);
  Vector diagonal(kernel.size());
  const auto inspect = [&](Index i, Index j, Tile tile) {
    if (i == j) diagonal.segment(i, tile.rows()) = tile.diagonal();
    if (search) search->inspect(i, j, tile);
  };
  const Vector weights = or_ones(adjustment.weights(), kernel.size());
  means_ = tiles_.fill_all("Gram matrix", weights, inspect, workers) / adjustment.total_weight();
  const Vector offsets = adjustment.gram_offsets(means_);
  tiles_.subtract(offsets, workers);
  const Matrix& q = adjustment.confounds();
  confounded_ = adjustment.weighed(tiles_.times(adjustment.weighed(q), workers));
  trace_ = (diagonal - 2 * offsets).dot(weights) - column_dots(q, confounded_).sum();
  if (search) duplicates_ = search->found(adjustment.unweighed(q));
  if (kernel.basis()->kernel().spec.type == KernelType::callable) {
    const auto apply = [&](const Vector& v) -> Vector { return tiles_.times(v, workers); };
    require_semidefinite(kernel.size(), apply, kernel.basis()->name(), workers);
  }
}

Matrix CenteredGram::times(const Matrix& thin, Workers& workers) const {
  if (adjustment_.is_plain()) return tiles_.times(thin, workers);
  Matrix result = adjustment_.weighed(tiles_.times(adjustment_.weighed(thin), workers));
  add_product(-1, confounded_, product(adjustment_.confounds().transpose(), thin, workers), result,
              workers);
  adjustment_.remove_confounds(result, workers);
  return result;
}

/// The confounds take Q G' + G Q', where G is (I - Q Q' / 2) D T D Q.
TileStore::Visit CenteredGram::amendment(Workers& workers) const {
  if (adjustment_.is_plain()) return {};
  const Matrix& q = adjustment_.confounds();
  Matrix g = confounded_, left = q;
  add_product(-0.5, q, product(q.transpose(), confounded_, workers), g, workers);
  append_columns(left, g);
  append_columns(g, q);
  return [&roots = adjustment_.roots(), &workers, left, g](Index i, Index j, Tile tile) {
    for (Index row = 0; row < tile.rows() && roots.size() > 0; ++row) {
      tile.row(row).array() *= roots[i + row] * roots.segment(j, tile.cols()).transpose().array();
    }
    add_product(-1, left.middleRows(i, tile.rows()), g.middleRows(j, tile.cols()).transpose(), tile,
                workers);
  };
}

void CenteredGram::add_to(double weight, Matrix& lower, Workers& workers) const {
  tiles_.add_to(weight, lower, workers, amendment(workers));
}

void CenteredGram::add_square(double weight, Matrix& lower, Workers& workers) const {
  tiles_.add_square(weight, lower, workers, amendment(workers));
}

}  // namespace orkcca::detail
