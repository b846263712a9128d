// An exact search. Products in single precision rule out nearly all candidates, and those that
// their rounding leaves in doubt are taken again in double precision.
#include "orkcca/retrieval.hpp"

#include "base/check.hpp"
#include "data/input.hpp"
#include "fit/fitted.hpp"
#include "kernels/formula.hpp"
#include "linalg/panels.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {

struct UnitRows {
  RowMatrix exact;
  Packed<float> rough;  ///< Its transpose.
};

namespace {

using SingleRows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// So many queries share one reading of the candidates.
constexpr Index kQueriesTogether = 96;
/// So many similarities stay in a core's cache.
constexpr Index kSimilaritiesTogether = 1 << 14;
/// Candidates go in multiples of this, which fill the widest tile of sums.
constexpr Index kStretch = 3 * kPanelOf<float>;
/// Fewer multiplications than this take less time than a thread does to start.
constexpr double kSharedSearch = 1.5e6;

struct Match {
  double similarity;
  Index index;

  /// Whether this is the better.
  bool operator<(const Match& other) const {
    return similarity != other.similarity ? similarity > other.similarity : index < other.index;
  }
};

/// The best k so far, as a heap with the worst on top.
class Shortlist {
 public:
  explicit Shortlist(Index k) : k_(k) {}

  /// What a later candidate has to beat.
  double bar() const { return count_of(heap_) < k_ ? -HUGE_VAL : heap_[0].similarity; }
  void offer(const Match& match) {
    if (count_of(heap_) == k_) {
      if (!(match < heap_[0])) return;
      std::pop_heap(heap_.begin(), heap_.end());
      heap_.pop_back();
    }
    heap_.push_back(match);
    std::push_heap(heap_.begin(), heap_.end());
  }
  void merge(const Shortlist& other) {
    for (const Match& match : other.heap_) offer(match);
  }
  void write(Index* indices, double* similarities) && {
    std::sort(heap_.begin(), heap_.end());
    for (const Match& match : heap_) {
      *indices++ = match.index;
      *similarities++ = match.similarity;
    }
  }

 private:
  Index k_;
  std::vector<Match> heap_;
};

RowMatrix unit_rows(const Data& given, const char* name, Workers& workers) {
  const Data data = given.label().empty() ? given.called(name) : given;
  require_not_empty(data);
  RowMatrix rows = read_all(data, workers);
  workers.ranges(rows.rows(), rows_per_block(rows.cols()), [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      // Rows that this has made keep their bits, so a copy of Candidates gives the same answers.
      const double excess = squared_length(&rows(i, 0), rows.cols()) - 1;
      if (std::abs(excess) > real(rows.cols() + 4) * kEpsilon) normalize(&rows(i, 0), rows.cols());
    }
  });
  return rows;
}

/// Each query's best k among candidates [first, end).
std::vector<Shortlist> search(const UnitRows& candidates, Index first, Index end,
                              const Eigen::Ref<const RowMatrix>& queries, Index k,
                              Workers& workers) {
  const Simd& simd = simd_for(workers);
  const Index count = queries.rows(), cols = queries.cols();
  // Higham's bound for a sum of products whose factors have length 1 and were rounded too.
  const double doubt = real(cols + 2) * kSingleEpsilon;
  const SingleRows rough = queries.cast<float>();
  const Index step =
      kStretch * ceil_div(std::min(kSimilaritiesTogether / count, end - first), kStretch);
  RowMatrix found(count, step);
  std::vector<Shortlist> best(count, Shortlist(k));
  for (Index start = first; start < end; start += step) {
    workers.poll();
    const Index size = std::min(step, end - start);
    pair<float>(simd, Pairing::product, rough, candidates.rough, start, size, found);
    found.rightCols(step - size).setConstant(-HUGE_VAL);
    for (Index i = 0; i < count; ++i) {
      double least = best[i].bar() - doubt;
      for (Index stretch = 0; stretch < size; stretch += kStretch) {
        if (found.row(i).segment<kStretch>(stretch).maxCoeff() <= least) continue;
        for (Index j = stretch; j < stretch + kStretch; ++j) {
          if (found(i, j) <= least) continue;
          double exact = 0;
          simd.matrix_vector({&candidates.exact(start + j, 0), cols, 1, cols, nullptr, nullptr,
                              queries.row(i).data(), &exact});
          best[i].offer({std::clamp(exact, -1.0, 1.0), start + j});
          least = best[i].bar() - doubt;
        }
      }
    }
  }
  return best;
}

}  // namespace
}  // namespace orkcca::detail

namespace orkcca {

Candidates::Candidates(const Data& vectors, const Run& run) {
  using namespace detail;
  Workers workers(run);
  const auto rows = std::make_shared<UnitRows>();
  rows->exact = unit_rows(vectors, "the candidates", workers);
  rows->rough.resize(vectors.cols(), vectors.rows());
  workers.ranges(vectors.rows(), 32 * kStretch, [&](Index first, Index count) {
    const SingleRows block = rows->exact.middleRows(first, count).cast<float>();
    rows->rough.fill(0, first, block.transpose());
  });
  rows_ = rows;
}

detail::Span Candidates::by_rows() const {
  return {rows_->exact.data(), rows_->exact.cols(), rows_->exact.rows()};
}

Matches Candidates::nearest(const Data& queries, Index k, const Run& run) const {
  using namespace detail;
  const Index size = rows_->exact.rows(), cols = rows_->exact.cols(), count = queries.rows();
  require(queries.cols() == cols, "the queries have ", queries.cols(),
          " columns and the candidates have ", cols);
  require(k >= 1 && k <= size, "k must be from 1 to the ", size, " candidates; got ", k);
  Workers workers(run, real(count) * real(size) * real(cols) < kSharedSearch);
  require_memory(4 * real(count) * real(k), "the matches", "lower k, or pass fewer queries",
                 workers);
  const RowMatrix units = unit_rows(queries, "the queries", workers);
  Matches matches{k, Indices(count * k), std::vector<double>(count * k)};
  // Few queries share the threads by the candidates. The search is exact, however it is cut.
  const Index threads = workers.threads();
  const bool by_candidates = count < 4 * threads * kQueriesTogether;
  const Index share = kStretch * ceil_div(size, kStretch * (by_candidates ? threads : 1));
  const auto answer = [&](Index block) {
    const Index first = block * kQueriesTogether, own = std::min(kQueriesTogether, count - first);
    std::vector<std::vector<Shortlist>> parts(ceil_div(size, share));
    workers.ranges(size, share, [&](Index start, Index length) {
      parts[start / share] =
          search(*rows_, start, start + length, units.middleRows(first, own), k, workers);
    });
    for (Index i = 0; i < own; ++i) {
      for (Index part = 1; part < count_of(parts); ++part) parts[0][i].merge(parts[part][i]);
      const Index at = (first + i) * k;
      std::move(parts[0][i]).write(&matches.indices[at], &matches.similarities[at]);
    }
  };
  const Index blocks = ceil_div(count, kQueriesTogether);
  workers.staged("searching", blocks, answer, by_candidates ? 0 : blocks);
  return matches;
}

std::vector<double> retrieval_weights(const Model& model, double power) {
  detail::require(power >= 0 && std::isfinite(power), "power must be 0 or more; got ", power);
  const detail::Vector strengths = model.fitted().correlations.cwiseMax(0);
  const double largest = strengths.maxCoeff();
  return detail::collect(strengths.size(), [&](Index j) {
    return largest > 0 ? std::pow(strengths[j] / largest, power) : 1;
  });
}

}  // namespace orkcca
