// An exact search. Products of rounded rows rule out nearly all candidates, and those that the
// rounding leaves in doubt are taken again in double precision.
#include "orkcca/retrieval.hpp"

#include <variant>

#include "base/check.hpp"
#include "data/input.hpp"
#include "fit/fitted.hpp"
#include "kernels/formula.hpp"
#include "linalg/panels.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {

struct UnitRows {
  RowMatrix exact;
  const Simd* simd;
  std::variant<Packed<float>, Packed<ShortPair>> rounded;  ///< The transpose.
};

namespace {

/// So many queries share one reading of the candidates.
constexpr Index kQueriesTogether = 96;
/// So many products stay in a core's cache, and so do the candidates that give them.
constexpr Index kCachedNumbers = 1 << 13;
/// So many products are ruled out at once, by their largest.
constexpr Index kGroup = kPanelOf<float>;
/// Candidates go in multiples of this, which fill the widest tile of sums.
constexpr Index kStretch = 3 * kPanelOf<float>;
/// Fewer multiplications than this take less time than a thread does to start.
constexpr double kSharedSearch = 4e6;
/// With more columns, rounding a row to 16 bits might lengthen it until a sum overflows.
constexpr Index kMostShortened = 4096;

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

  Index k() const { return k_; }
  bool is_full() const { return count_of(heap_) == k_; }
  /// What a later candidate has to beat.
  double bar() const { return is_full() ? heap_[0].similarity : -HUGE_VAL; }
  void offer(const Match& match) {
    if (is_full()) {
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

template <class T>
Packed<T> rounded_transpose(const Eigen::Ref<const RowMatrix>& rows, const Simd& simd,
                            Workers& workers) {
  Packed<T> packed;
  packed.resize(std::is_integral_v<T> ? ceil_div(rows.cols(), 2) : rows.cols(), rows.rows());
  workers.ranges(rows.rows(), 8 * kStretch, [&](Index first, Index count) {
    Eigen::MatrixXf block =
        Eigen::MatrixXf::Zero(packed.kWidth * ceil_div(count, packed.kWidth), rows.cols());
    block.topRows(count) = rows.middleRows(first, count).cast<float>();
    if constexpr (std::is_integral_v<T>) {
      fill_shortened(simd, block.transpose(), first, packed);
    } else {
      packed.fill(0, first, block.transpose());
    }
  });
  return packed;
}

/// How far the product of two such rows may be from that of the exact ones. Each entry in 16 bits
/// is within 2^-15.9 of its value; for floats, this is twice Higham's bound for a sum of products.
template <class T>
double doubt_of(Index cols) {
  return std::is_integral_v<T> ? 0x1p-14 * std::sqrt(real(cols)) : real(cols + 2) * kSingleEpsilon;
}

/// Adds to `best` from the candidates from `first` on, whose rounded products with the query are
/// `found`. `peaks` is room for each group's largest.
void sift(const UnitRows& candidates, Index first, const Eigen::Ref<const Vector>& found,
          double doubt, const double* query, Vector& peaks, Shortlist& best) {
  const Index cols = candidates.exact.cols(), groups = found.size() / kGroup;
  for (Index i = 0; i < groups; ++i) peaks[i] = found.segment<kGroup>(i * kGroup).maxCoeff();
  double least = best.bar() - doubt;
  if (!best.is_full() && best.k() <= groups) {
    // That many candidates are known to reach the kth highest peak, but for the doubt.
    Vector highest = peaks.head(groups);
    std::nth_element(highest.begin(), highest.end() - best.k(), highest.end());
    least = *(highest.end() - best.k()) - 2 * doubt;
  }
  for (Index i = 0; i < groups; ++i) {
    for (Index j = i * kGroup; peaks[i] > least && j < (i + 1) * kGroup; ++j) {
      if (found[j] <= least) continue;
      double exact = 0;
      candidates.simd->matrix_vector(
          {&candidates.exact(first + j, 0), cols, 1, cols, nullptr, nullptr, query, &exact});
      best.offer({std::clamp(exact, -1.0, 1.0), first + j});
      least = std::max(least, best.bar() - doubt);
    }
  }
}

/// Each query's best k among candidates [first, end).
template <class T>
std::vector<Shortlist> search(const UnitRows& candidates, const Packed<T>& rounded, Index first,
                              Index end, const Eigen::Ref<const RowMatrix>& queries, Index k,
                              Workers& workers) {
  const Index count = queries.rows(), together = std::min(count, rounded.kWidth);
  const Packed<T> asked = rounded_transpose<T>(queries, *candidates.simd, workers);
  const double doubt = doubt_of<T>(queries.cols());
  const Index fitting = kCachedNumbers / std::max(together, count > 1 ? rounded.depth() / 4 : 1);
  const Index step = kStretch * ceil_div(std::clamp(fitting, Index{1}, end - first), kStretch);
  Matrix found(step, together);
  Vector peaks(step / kGroup);
  std::vector<Shortlist> best(count, Shortlist(k));
  for (Index start = first; start < end; start += step) {
    workers.poll();
    const Index size = std::min(step, end - start);
    found.bottomRows(step - size).setConstant(-HUGE_VAL);
    for (Index query = 0; query < count; query += together) {
      Accumulation<T> job{std::min(together, count - query),
                          rounded.depth(),
                          size,
                          asked.scalars(query),
                          rounded.vectors(0, start),
                          found.data(),
                          step,
                          1,
                          false};
      job.row_scales = asked.scales(query);
      job.col_scales = rounded.scales(start);
      candidates.simd->accumulate(job);
      for (Index i = 0; i < job.rows; ++i) {
        sift(candidates, start, found.col(i), doubt, queries.row(query + i).data(), peaks,
             best[query + i]);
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
  const Simd& simd = *(rows->simd = &simd_for(workers));
  if (simd.in_short && vectors.cols() <= kMostShortened) {
    rows->rounded = rounded_transpose<ShortPair>(rows->exact, simd, workers);
  } else {
    rows->rounded = rounded_transpose<float>(rows->exact, simd, workers);
  }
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
      const auto among = [&](const auto& rounded) {
        return search(*rows_, rounded, start, start + length, units.middleRows(first, own), k,
                      workers);
      };
      parts[start / share] = std::visit(among, rows_->rounded);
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
