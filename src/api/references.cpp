// The canonical correlations of one signal with many references, in memory that is set aside
// beforehand: the singular values of the products of their orthonormal frames.
#include "orkcca/references.hpp"

#include "data/adjustment.hpp"
#include "data/buffer.hpp"
#include "data/columns.hpp"
#include "features/linear_features.hpp"
#include "fit/settings.hpp"
#include "linalg/in_place.hpp"
#include "linalg/panels.hpp"
#include "simd/dispatch.hpp"

namespace orkcca {

using namespace detail;

struct detail::ReferenceFrames {
  std::vector<RowMatrix> tables;
  Indices ranks;
  /// For each group of kPanel references, a panel of their first columns, one of their second, ...
  Panels frames;

  Index rows() const { return tables[0].rows(); }
  Index cols() const { return tables[0].cols(); }
};

namespace {

std::string reference_label(Index at) { return text("reference ", at); }

class SignalRoom : public Room {
 public:
  SignalRoom(const ReferenceFrames& references, Index cols, const Simd& simd)
      : references_(references),
        simd_(simd),
        plain_(references.rows()),
        frame_(references.rows(), cols),
        lower_(cols, std::min(cols, references.rows())),
        second_(lower_.cols(), lower_.cols()),
        cosines_(cols, kPanel * references.cols()),
        values_(kPanel, std::min(cols, references.cols())) {
    distinct_.reserve(cols + references.cols() + 1);
  }

  void correlate(const InputBuffer& given, const OutputBuffer& given_out) {
    const Index count = count_of(references_.tables), cols = references_.cols();
    const InputBuffer signal = shaped(given, "the signal", frame_.rows(), frame_.cols());
    const OutputBuffer out = shaped(given_out, "out", count, values_.cols());
    standardize(signal);
    const Index rank = orthonormalize();
    require(rank > 0, "the signal has rank 0: it is constant");
    require_unforced(signal, rank);
    for (Index first = 0; first < count; first += kPanel) {
      pair<double>(simd_, Pairing::product, frame_.leftCols(rank).transpose(), references_.frames,
                   first * cols, cosines_.cols(), cosines_);
      singular_values(rank <= cols
                          ? SideBySide{cosines_.data(), rank, cols, cosines_.cols(), kPanel}
                          : SideBySide{cosines_.data(), cols, rank, kPanel, cosines_.cols()},
                      values_.setZero());
      for (Index at = first; at < std::min(first + kPanel, count); ++at) {
        auto found = values_.row(at - first);
        std::sort(found.data(), found.data() + found.size(), std::greater<>());
        found = found.cwiseMin(1);
        found.tail(found.size() - std::min(rank, references_.ranks[at])).setZero();
        write_row(found.data(), out, at);
      }
    }
  }

 private:
  /// Centres the columns, and measures each in units of its noise.
  void standardize(const InputBuffer& signal) {
    for (Index i = 0; i < signal.rows; ++i) read_row(signal, label_, i, &frame_(i, 0), signal.rows);
    const SampleSize& size = plain_.size();
    const double epsilon = signal.is_float ? kSingleEpsilon : kEpsilon;
    for (Index j = 0; j < signal.cols; ++j) {
      const double mean = plain_.center_column(frame_.col(j)), spread = length(frame_.col(j));
      if (!std::isfinite(spread)) refuse_values(signal, label_);
      const double deviation = deviation_above_rounding(spread, mean, epsilon, size);
      require(deviation == 0 || deviation > 1e-280,
              "a column of the signal varies by too little for double precision; rescale it");
      frame_.col(j) *=
          deviation > 0 ? 1 / (size.unit_length() * noise_of(deviation, mean, epsilon)) : 0;
    }
  }

  /// By the rule of LinearFeatures: two factorisations tell what stands above the noise.
  Index orthonormalize() {
    const Index pivots = gram_schmidt(frame_, lower_, 1);
    gram_schmidt(lower_.leftCols(pivots), second_.topLeftCorner(pivots, pivots));
    Index rank = 0;
    for (Index j = 0; j < pivots; ++j) {
      if (second_(j, j) > 1) frame_.col(rank++) = frame_.col(j);
    }
    return rank;
  }

  /// The distinct rows of the signal beside any reference, counted up to `most`.
  Index count_distinct(const InputBuffer& signal, const RowMatrix* reference, Index most) {
    distinct_.clear();
    for (Index i = 0; i < signal.rows && count_of(distinct_) < most; ++i) {
      const auto is_copy_of = [&](Index earlier) {
        for (Index j = 0; j < signal.cols; ++j) {
          if (entry(signal, i, j) != entry(signal, earlier, j)) return false;
        }
        return !reference || reference->row(i) == reference->row(earlier);
      };
      if (std::none_of(distinct_.begin(), distinct_.end(), is_copy_of)) distinct_.push_back(i);
    }
    return count_of(distinct_);
  }

  void require_unforced(const InputBuffer& signal, Index rank) {
    const Index enough = rank + references_.cols() + 1;
    if (count_distinct(signal, nullptr, enough) == enough) return;
    for (Index at = 0; at < count_of(references_.tables); ++at) {
      const Index rows = count_distinct(signal, &references_.tables[at], enough);
      if (rank + references_.ranks[at] < rows) continue;
      Settings named{CcaOptions{}};
      named.views[0].label = label_;
      named.views[1].label = reference_label(at);
      named.require_unforced({rank, references_.ranks[at]}, rows, "the distinct rows");
    }
  }

  const ReferenceFrames& references_;
  const Simd& simd_;
  const std::string label_ = "the signal";
  Adjustment plain_;
  Matrix frame_, lower_, second_;
  RowMatrix cosines_, values_;
  Indices distinct_;
};

}  // namespace

References::References(const std::vector<Data>& tables, const Run& run) {
  require(!tables.empty(), "there must be at least one reference");
  const Index count = count_of(tables), rows = tables[0].rows(), cols = tables[0].cols();
  Workers workers(run);
  require_memory(3 * real(whole_panels(count)) * real(rows) * real(cols), "the references",
                 "use fewer", workers);
  const auto made = std::make_shared<ReferenceFrames>();
  made->tables.resize(count);
  made->ranks.resize(count);
  Matrix frames = Matrix::Zero(rows, whole_panels(count) * cols);
  workers.each(count, [&](Index at) {
    const Data table = tables[at].called(reference_label(at));
    require_not_empty(table);
    if (table.rows() != rows || table.cols() != cols)
      refuse_shape(table.label(), table.rows(), table.cols(), rows, cols);
    const LinearFeatures features = LinearFeatures::of(table, workers);
    made->tables[at] = read_all(table, workers);
    made->ranks[at] = features.rank();
    for (Index j = 0; j < features.rank(); ++j) {
      frames.col((at / kPanel * cols + j) * kPanel + at % kPanel) = features.frame().col(j);
    }
  });
  made->frames.assign(frames);
  frames_ = made;
}

Index References::size() const { return count_of(frames_->tables); }

Workspace::Workspace(const References& references, Index columns) {
  require(columns > 0, "a signal needs at least 1 column; got ", columns);
  const Run run{1};
  const Workers workers(run);
  require_memory(3 * real(columns) * real(references.frames_->rows()), "the workspace",
                 "use fewer columns", workers);
  room_ = std::make_unique<SignalRoom>(*references.frames_, columns, simd_for(workers));
  room_->owner = references.frames_;
}

void References::canonical_correlations_into(const InputBuffer& signal, const OutputBuffer& out,
                                             Workspace& workspace) const {
  auto* room = static_cast<SignalRoom*>(workspace.room_for(frames_.get()));
  require(room != nullptr, "this workspace was not made for these references");
  room->correlate(signal, out);
}

}  // namespace orkcca
