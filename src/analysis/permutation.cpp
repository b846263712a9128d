// After Winkler, Renaud, Smith and Nichols, "Permutation inference for canonical correlation
// analysis", NeuroImage 2020.
#include <map>

#include "analysis/resampling.hpp"
#include "base/memory.hpp"
#include "base/random.hpp"
#include "features/linear_features.hpp"
#include "linalg/products.hpp"
#include "linalg/qr.hpp"
#include "linalg/spectral.hpp"
#include "orkcca/analysis.hpp"

namespace orkcca {

using namespace detail;

namespace {

/// Draws the rearrangements of the rows that the design allows.
class Shuffler {
 public:
  Shuffler(const PermutationOptions& test, Index rows) : rows_(rows) {
    const std::vector<Indices> groups = groups_of(test.blocks, rows);
    if (test.blocks.empty() || test.exchange == Exchange::whole) {
      std::map<std::size_t, Pool> by_size;
      for (const Indices& group : groups) by_size[group.size()].push_back(group);
      for (auto& entry : by_size) pools_.push_back(std::move(entry.second));
    } else {
      for (const Indices& group : groups) {
        pools_.emplace_back();
        for (const Index row : group) pools_.back().push_back({row});
      }
    }
    require(std::any_of(pools_.begin(), pools_.end(), [](const Pool& p) { return p.size() > 1; }),
            "these blocks allow no permutation: shuffling within groups needs a group of two rows, "
            "and exchanging whole groups needs two groups of the same size");
  }

  Indices draw(Random random) const {
    Indices order(rows_);
    for (const Pool& pool : pools_) {
      const Indices from = random.permutation(count_of(pool));
      for (std::size_t unit = 0; unit < pool.size(); ++unit) {
        for (std::size_t i = 0; i < pool[unit].size(); ++i)
          order[pool[unit][i]] = pool[from[unit]][i];
      }
    }
    return order;
  }

 private:
  /// Units of rows that may trade places.
  using Pool = std::vector<Indices>;

  Index rows_;
  std::vector<Pool> pools_;
};

/// Residuals are not exchangeable: they lie in a subspace. This gives their coordinates in it, as
/// centred rows, fewer by the confounds' rank, with the residuals' own covariance.
PerView<Matrix> residual_rows(const Views& data, const Data& confounds, Workers& workers) {
  const Index n = data.x->rows();
  require_not_empty(confounds, "confounds");
  require(confounds.rows() == n, "confounds has ", confounds.rows(), " rows and X has ", n);
  const Matrix values = read_all(confounds, "confounds", workers);
  const Columns columns = Columns::of(confounds, "confounds", workers);
  // The centred confounds are a root of their own scatter.
  Scatter scatter{n, {values.cols(), 0}, {}, columns.anchor, columns.offset, values};
  scatter.root.rowwise() -= columns.anchor.transpose();
  scatter.root.rowwise() -= columns.offset.transpose();
  Matrix design = Matrix::Ones(n, 1);
  const LinearFeatures spanned(scatter, 0, true, workers);
  if (spanned.rank() > 0) append_columns(design, spanned.frame());
  const Index kept = n - spanned.rank();
  require(kept >= 3, "the confounds have rank ", spanned.rank(), ", which leaves too few of the ",
          n, " rows to permute");
  const Qr explained(design, workers), mean(Matrix::Ones(kept, 1), workers);
  PerView<Matrix> rows;
  for (const int view : kViews) {
    Matrix all = read_all(*data[view], kViewName[view], workers);
    const Vector anchor = all.row(0);
    all.rowwise() -= anchor.transpose();
    const Vector before = column_norms(all);
    explained.rotate(all, workers);
    // A single reflector is its own inverse: this spreads a zero mean back over the rows.
    rows[view] = all.bottomRows(kept) * std::sqrt(real(kept) / real(n));
    rows[view].row(0).setZero();
    mean.rotate(rows[view], workers);
    // What is left of a column that the confounds explain is rounding.
    const Vector after = column_norms(rows[view]);
    for (Index j = 0; j < after.size(); ++j) {
      const double rounding =
          1e-13 * before[j] + kEpsilon * std::abs(anchor[j]) * std::sqrt(real(n));
      if (after[j] <= rounding) rows[view].col(j).setZero();
    }
  }
  return rows;
}

/// Each view's whitened features, turned so that their first columns are the pairs' variates.
PerView<RowMatrix> canonical_features(Problem& problem, const Views& data, Index pairs,
                                      Workers& workers) {
  PerView<Projection> whitening = problem.whitening(workers);
  const Index width = whitening.x.weights.cols() + whitening.y.weights.cols();
  require_memory(real(data.x->rows()) * real(width) * (1 + workers.threads()),
                 "a permutation test on these features", "set or lower max_rank");
  PerView<RowMatrix> features;
  for (const int view : kViews) {
    features[view] =
        Projector(std::move(whitening[view])).apply(*data[view], kViewName[view], workers);
  }
  const SingularTriplets top =
      largest_singular(product(features.x.transpose(), features.y, workers), pairs, workers);
  for (const int view : kViews) {
    Qr(top.vectors[view], workers).rotate(features[view].transpose(), workers);
  }
  return features;
}

/// For each j, the largest singular value of x'y without the first j columns of either.
Vector step_down_roots(const RowMatrix& x, const RowMatrix& y, Index pairs, Workers& workers) {
  // Forming the product pays unless there are very many features.
  const bool formed = x.cols() * y.cols() < 300 * pairs * (x.cols() + y.cols());
  const Matrix cross = formed ? product(x.transpose(), y, workers) : Matrix();
  Vector roots(pairs);
  for (Index j = 0; j < pairs; ++j) {
    const Index p = x.cols() - j, q = y.cols() - j;
    const auto squared = [&](const Vector& b) -> Vector {
      if (formed) {
        const Vector a = cross.bottomRightCorner(p, q) * b;
        return cross.bottomRightCorner(p, q).transpose() * a;
      }
      const Vector a = x.rightCols(p).transpose() * (y.rightCols(q) * b).eval();
      return y.rightCols(q).transpose() * (x.rightCols(p) * a).eval();
    };
    // The value's error is about the square of the residual.
    roots[j] = std::sqrt(std::max(largest_eigenpair(q, squared, 1e-6, q, workers).values[0], 0.0));
  }
  return roots;
}

PermutationResult test_rows(const Data& x, const Data& y, const Options& options,
                            const PermutationOptions& test, Workers& workers) {
  const Shuffler shuffler(test, x.rows());
  const auto problem = pose(x, y, options, {std::nullopt, true}, workers);
  const Vector correlations = problem->fit(workers).fitted().correlations;
  const Index pairs = correlations.size();
  require(pairs == 1 || !Settings(options).orthogonal,
          "with orthogonal=True the variates overlap, so later pairs cannot be tested on their "
          "own; test the model with orthogonal=False, or one pair");
  const PerView<RowMatrix> features = canonical_features(*problem, {&x, &y}, pairs, workers);
  const Vector observed = step_down_roots(features.x, features.y, pairs, workers);

  Matrix null(test.n_permutations, pairs);
  workers.staged("permutations", test.n_permutations, [&](Index number) {
    const Indices order = shuffler.draw(Random(test.random_state, number));
    null.row(number) = step_down_roots(features.x, take_rows(features.y, order), pairs, workers);
  });
  // Each earlier pair takes a dimension from the rows as they are, but not from permuted rows.
  const double freedom = real(x.rows() - 1);
  for (Index j = 1; j < pairs; ++j) {
    null.col(j) = (null.col(j) * std::sqrt(freedom / (freedom - real(j)))).cwiseMin(1);
  }
  PermutationResult result{{},
                           {correlations.data(), correlations.data() + pairs},
                           {observed.data(), observed.data() + pairs},
                           to_table(null)};
  // A pair counts only if all before it do, which controls the family-wise error.
  double pvalue = 0;
  for (Index j = 0; j < pairs; ++j) {
    const Index as_large = (null.col(j).array() >= observed[j] * (1 - 1e-9)).count();
    pvalue = std::max(pvalue, real(as_large + 1) / real(test.n_permutations + 1));
    result.pvalues.push_back(pvalue);
  }
  return result;
}

}  // namespace

PermutationResult permutation_test(const Data& x, const Data& y, const Options& options,
                                   const PermutationOptions& test, const Run& run) {
  BlasWorkers workers(run);
  require_usable(x, y, options, workers);
  require(test.n_permutations >= 1, "n_permutations must be a positive integer; got ",
          test.n_permutations);
  if (!test.confounds) return test_rows(x, y, options, test, workers);
  require(test.blocks.empty(),
          "confounds cannot be combined with blocks: removing confounds mixes rows across groups, "
          "and the test would not be valid");
  require(!is_precomputed(options, 0) && !is_precomputed(options, 1),
          "confounds cannot be removed from a precomputed kernel; pass the rows");
  const PerView<Matrix> rows = residual_rows({&x, &y}, *test.confounds, workers);
  return test_rows(rows.x, rows.y, options, test, workers);
}

}  // namespace orkcca
