#include "features/shifted_rows.hpp"

#include "data/sparse.hpp"

namespace orkcca::detail {
namespace {

/// A term of a sparse product takes about as long as so many of a dense one.
constexpr double kSparseTermCost = 64;

}  // namespace

ShiftedRows::ShiftedRows(const Dataset& data) : data_(data), roots_(weights_of(data).cwiseSqrt()) {
  // Of a few rows, each column's value that is nearest their mean. A constant column then becomes
  // exactly 0, and whole numbers stay whole.
  Matrix sample(column_starts(data).back(), std::min<Index>(rows(), 64));
  for (Index i = 0; i < sample.cols(); ++i) {
    read_joined(data_, i * rows() / sample.cols(), 1, &sample(0, i), sample.rows());
  }
  Vector mean = Vector::Zero(sample.rows()), spread = mean;
  for (Index i = 0; i < sample.cols(); ++i) mean += sample.col(i) / real(sample.cols());
  anchor_ = sample.col(0);
  for (Index i = 1; i < sample.cols(); ++i) {
    for (Index j = 0; j < cols(); ++j) {
      const double value = sample(j, i), best = anchor_[j];
      anchor_[j] = std::abs(value - mean[j]) < std::abs(best - mean[j]) ? value : best;
      spread[j] += std::abs(value - mean[j]) / real(sample.cols());
    }
  }
  // A shift rounds the values, so a column that lies about 0 is left there. So is one that is
  // mostly 0.
  const Vector zeros = (sample.array() == 0).cast<double>().rowwise().mean();
  anchor_ = (2 * mean.array().abs() < spread.array() || zeros.array() > 0.5).select(0, anchor_);
}

std::optional<SparseRows> ShiftedRows::sparse() const {
  if (!has_sparse(data_)) return {};
  Vector entries = Vector::Zero(rows());
  for (Index view = 0; view < data_.size(); ++view) {
    const Sparse* own = sparse_of(data_[view]);
    if (own && own->low_rank() > 0) return {};
    for (Index i = 0; i < rows(); ++i) {
      entries[i] +=
          real(own ? own->entries().starts[i + 1] - own->entries().starts[i] : data_[view].cols());
    }
  }
  if (kSparseTermCost * entries.squaredNorm() > real(rows()) * real(cols()) * real(cols()))
    return {};
  const Indices starts = column_starts(data_);
  const auto parts = collect(data_.size(), [&](Index view) {
    const Vector shift = anchor_.segment(starts[view], data_[view].cols());
    return Sparse::of(data_[view])
        .shifted_entries(shift, positive_among(shift.cwiseAbs()), Vector::Ones(shift.size()));
  });
  SparseRows joined{cols()};
  const Vector all_roots = roots(0, rows());
  for (Index i = 0; i < rows(); ++i) {
    for (Index view = 0; view < data_.size(); ++view) {
      each_entry(parts[view], i, [&](Index column, double value) {
        add_entry(joined, starts[view] + column, all_roots[i] * value);
      });
    }
    end_row(joined);
  }
  return joined;
}

Matrix ShiftedRows::read(Index first, Index count) const {
  Matrix block(cols(), count);
  constexpr Index kCachedRows = 64;
  for (Index start = 0; start < count; start += kCachedRows) {
    const Index rows = std::min(kCachedRows, count - start);
    read_joined(data_, first + start, rows, &block(0, start), cols());
    block.middleCols(start, rows).colwise() -= anchor_;
  }
  if (roots_.size() > 0) block *= roots_.segment(first, count).asDiagonal();
  return block;
}

template <class T>
void ShiftedRows::pack(Index first, Index count, Packed<T>& run, Index step, double* sums,
                       double* squares) const {
  constexpr Index kWidth = kPanelOf<T>;
  using Lanes = Eigen::Array<double, kPanel, 1>;
  // An odd number of cache lines a row spreads a column over the whole cache.
  const Index padded = kWidth * ceil_div(cols(), kWidth), height = padded | kPanel;
  const Index most = std::min(std::clamp<Index>(4096 / height, 16, 128), count);
  Matrix block(height, most + 1);
  block.bottomRows(height - cols()).setZero();
  block.col(most).head(cols()) = anchor_;
  for (Index start = 0; start < count; start += most) {
    const Index rows = std::min(most, count - start);
    read_joined(data_, first + start, rows, block.data(), height);
    const double* root = roots_.size() > 0 ? &roots_[first + start] : nullptr;
    for (Index j = 0; j < padded; j += kPanel) {
      const Lanes anchor = block.col(most).segment<kPanel>(j);
      Lanes sum = Lanes::Zero(), square = Lanes::Zero();
      T* out = run.at(step + start, j);
      for (Index i = 0; i < rows; ++i) {
        Lanes values = block.col(i).segment<kPanel>(j).array() - anchor;
        if (root) {
          values *= root[i];
          sum += root[i] * values;
        } else {
          sum += values;
        }
        if constexpr (std::is_same_v<T, float>) square += values.square();
        for (Index lane = 0; lane < kPanel; ++lane)
          out[i * kWidth + lane] = static_cast<T>(values[lane]);
      }
      Eigen::Map<Lanes>(sums + j) += sum;
      Eigen::Map<Lanes>(squares + j) += square;
    }
  }
}
template void ShiftedRows::pack(Index, Index, Panels&, Index, double*, double*) const;
template void ShiftedRows::pack(Index, Index, Packed<float>&, Index, double*, double*) const;

void ShiftedRows::require_finite(Workers& workers) const {
  for (Index view = 0; view < data_.size(); ++view) detail::require_finite(data_[view], workers);
}

}  // namespace orkcca::detail
