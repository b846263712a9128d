// After Winkler, Renaud, Smith and Nichols, "Permutation inference for canonical correlation
// analysis", NeuroImage 2020. Confounds are removed again after each rearrangement, as by Freedman
// and Lane (1983).
#include "analysis/confounds.hpp"
#include "analysis/exchange.hpp"
#include "analysis/resampling.hpp"
#include "analysis/score.hpp"
#include "base/memory.hpp"
#include "base/random.hpp"
#include "fit/view_features.hpp"
#include "linalg/products.hpp"
#include "linalg/qr.hpp"
#include "linalg/spectral.hpp"
#include "linalg/triangular.hpp"

namespace orkcca {

using namespace detail;

namespace {

/// Where shuffled rows reach this statistic, nothing is left to tell real pairs by.
constexpr double kSaturated = 0.999;

/// Whitened features that lose G = Q'F to the confounds have the metric I - G'G. This is the E for
/// which its inverse is I + E'E.
Matrix regained(Matrix lost, Workers& workers) {
  // The margin is for features that the confounds explain wholly.
  Matrix kept = (1 + 1e-12) * Matrix::Identity(lost.rows(), lost.rows());
  add_self_product(-1, lost, kept, workers);
  solve_triangular(semidefinite_cholesky(kept, workers), lost, workers);
  return lost;
}

/// Both views' whitened features, turned so that their first columns belong to the pairs.
///
/// Those of X are free of the confounds. Those of Y are kept as they are, since only then are their
/// rows exchangeable, and are freed of the confounds in each order.
class CanonicalFeatures {
 public:
  CanonicalFeatures(const Dataset& data, const Settings& settings, const Adjustment& adjustment,
                    Workers& workers)
      : adjustment_(adjustment), confounds_(adjustment.confounds()) {
    auto features = features_of(data, settings, Need::explicit_features, workers);
    ByView<Projection> maps = whitening(*features, workers);
    const auto readied =
        collect(2, [&](Index view) { return features->readied(view, data[view], workers); });
    pairs_ = settings.count_within(features->ranks());
    features.reset();
    const Indices ranks{maps[0].weights.cols(), maps[1].weights.cols()};
    if (settings.is_unpenalized()) {
      settings.require_unforced(0, 1, ranks, adjustment.degrees_of_freedom() + 1,
                                "the rows less the confounds");
    }
    require_memory(real(rows()) * real(ranks[0] + ranks[1]) * (1 + workers.threads()),
                   "a permutation test on these features", "set or lower max_rank", workers);
    x_ = Projector(std::move(maps[0])).apply(readied[0], workers);
    y_ = Projector(std::move(maps[1])).apply(readied[1], workers);
    if (confounds_.cols() > 0) {
      const Matrix lost = adjustment_.remove_confounds(x_, workers);
      Matrix metric = (1 + 1e-12) * Matrix::Identity(ranks[0], ranks[0]);
      add_self_product(-1, lost.transpose(), metric, workers);
      solve_triangular(semidefinite_cholesky(metric, workers), x_.transpose(), workers);
    }
    turn_to_pairs(workers);
  }

  Index rows() const { return confounds_.rows(); }
  Index pairs() const { return pairs_; }
  const Vector& correlations() const { return correlations_; }

  /// With Y's rows in this order: for each j under `count`, the largest root without the first j
  /// columns of either view.
  Vector step_down_roots(const Indices& order, Index count, Workers& workers) const {
    const RowMatrix y = take_rows(y_, order);
    const Index p = x_.cols(), q = y.cols();
    // Forming the product pays unless there are very many features.
    const bool formed = p * q < 400 * whole_panels(count) * (p + q);
    const Matrix cross = formed ? product(x_.transpose(), y, workers) : Matrix();
    const Matrix lost = product(confounds_.transpose(), y, workers);
    Vector roots(count);
    for (Index first = 0; first < count; first += kPanel) {
      // A row for each of these pairs. All have Y's columns from `end` on, and each some of its
      // own.
      const Index pairs = std::min(kPanel, count - first), end = first + pairs;
      const auto [mix, owns] = own_columns(lost, first, pairs, workers);
      const Matrix own = formed ? product(cross, mix, workers)
                                : product(x_.transpose(), product(y, mix, workers), workers);
      const In shared =
          formed ? In(cross).middle_cols(end, q - end) : In(y).middle_cols(end, q - end);
      const Matrix square =
          formed && p <= 2 * q && p < 1000 ? self_product(shared, workers) : Matrix();
      const auto through_shared = [&](const Matrix& a) {
        return product(product(a, shared, workers), shared.transposed(), workers);
      };
      const auto without_earlier = [&](Matrix rows) {
        for (Index j = 0; j < pairs; ++j) rows.row(j).head(first + j).setZero();
        return rows;
      };
      const auto squared = [&, &mask = owns](const Matrix& a) {
        Matrix image =
            square.size() > 0 ? product(a, square, workers)
            : formed ? through_shared(a)
                     : product(through_shared(product(a, x_.transpose(), workers)), x_, workers);
        add_product(1, Matrix(product(a, own, workers).cwiseProduct(mask)), own.transpose(), image,
                    workers);
        return without_earlier(std::move(image));
      };
      // The value's error is about the square of the residual.
      const Vector mu =
          largest_eigenvalues(without_earlier(Random(0).matrix(pairs, p)), squared, 1e-6, workers);
      roots.segment(first, pairs) = mu.cwiseMin(1).cwiseSqrt();
    }
    return roots;
  }

 private:
  /// The combinations of Y's columns that only some of these pairs have, and a row of ones and
  /// zeros for each pair: the columns up to the last pair's, and what it regains from the
  /// confounds.
  static std::pair<Matrix, Matrix> own_columns(const Matrix& lost, Index first, Index pairs,
                                               Workers& workers) {
    const Index q = lost.cols(), confounds = lost.rows();
    Matrix mix = Matrix::Zero(q, pairs * (1 + confounds)), owns = Matrix::Zero(kPanel, mix.cols());
    for (Index j = 0; j < pairs; ++j) {
      const Index later = q - first - j, place = pairs + j * confounds;
      mix(first + j, j) = 1;
      owns.row(j).segment(j, pairs - j).setOnes();
      mix.block(first + j, place, later, confounds) =
          regained(lost.rightCols(later), workers).transpose();
      owns.row(j).segment(place, confounds).setOnes();
    }
    return {std::move(mix), std::move(owns)};
  }

  void turn_to_pairs(Workers& workers) {
    const Matrix e = regained(product(confounds_.transpose(), y_, workers), workers);
    Matrix cross = product(x_.transpose(), y_, workers);
    append_columns(cross, product(cross, e.transpose(), workers));
    const SingularTriplets top = largest_singular(cross, pairs_, workers);
    // Y's directions times their metric: the later directions are orthogonal to these.
    const Matrix duals = top.vectors.y.topRows(y_.cols());
    Matrix directions = duals;
    add_product(1, e.transpose(), product(e, duals, workers), directions, workers);
    Matrix variates = product(y_, directions, workers);
    adjustment_.remove_confounds(variates, workers);
    correlations_ = paired_correlations(product(x_, top.vectors.x, workers), variates).cwiseMax(0);
    Qr(top.vectors.x, workers).rotate(x_.transpose(), workers);
    Qr(duals, workers).rotate(y_.transpose(), workers);
  }

  const Adjustment& adjustment_;
  const Matrix& confounds_;
  RowMatrix x_, y_;
  Index pairs_;
  Vector correlations_;
};

void require_unsaturated(const CanonicalFeatures& features, Workers& workers) {
  for (Index trial = 0; trial < 5; ++trial) {
    const Indices order = Random(trial).permutation(features.rows());
    if (features.step_down_roots(order, 1, workers)[0] < kSaturated) return;
  }
  throw InvalidInput(
      "at this regularization even shuffled rows correlate near 1, so the test could tell nothing; "
      "raise regularization, or leave it automatic");
}

/// The roots of a chance link whose variance is `factor` times as large. That scales mu / (1 - mu),
/// as it does an F ratio, so they stay under 1.
Vector raised(const Vector& roots, double factor) {
  return roots.array() * (factor / (1 + (factor - 1) * roots.array().square())).sqrt();
}

PermutationResult test_rows(const Dataset& data, const Settings& settings,
                            const Adjustment& adjustment, const PermutationOptions& test,
                            Workers& workers) {
  const Rearrangements rearrangements(data, adjustment.confounds().cols(), test, workers);
  const CanonicalFeatures features(data, settings, adjustment, workers);
  const Index pairs = features.pairs(), count = rearrangements.count();
  require(pairs == 1 || !settings.orthogonal,
          "with orthogonal=True the variates overlap, so later pairs cannot be tested on their "
          "own; test the model with orthogonal=False, or one pair");
  if (!settings.is_unpenalized() &&
      (settings.views[0].regularization || settings.views[1].regularization))
    require_unsaturated(features, workers);
  const Vector observed = features.step_down_roots(sequence(data.rows()), pairs, workers);

  require_memory(3 * real(count) * real(pairs), "the null distribution", "lower n_permutations",
                 workers);
  Matrix null(count, pairs);
  workers.staged("permutations", count, [&](Index number) {
    null.row(number) = features.step_down_roots(rearrangements(number), pairs, workers);
  });
  // Each earlier pair takes a dimension from the rows as they are, but not from permuted rows.
  const double freedom = real(adjustment.degrees_of_freedom());
  for (Index j = 0; j < pairs; ++j) {
    null.col(j) = raised(null.col(j),
                         rearrangements.shortfall() * freedom / std::max(freedom - real(j), 1.0));
  }
  PermutationResult result{{},
                           {features.correlations().begin(), features.correlations().end()},
                           {observed.begin(), observed.end()},
                           to_table(null),
                           rearrangements.scheme()};
  // A pair counts only if all before it do, which controls the family-wise error.
  double pvalue = 0;
  for (Index j = 0; j < pairs; ++j) {
    const Index as_large = (null.col(j).array() >= observed[j] * (1 - 1e-9)).count();
    pvalue = std::max(pvalue, real(as_large + 1) / real(count + 1));
    result.pvalues.push_back(pvalue);
  }
  return result;
}

}  // namespace

PermutationResult permutation_test(const Data& x, const Data& y, const Options& options,
                                   const PermutationOptions& test, const Run& run) {
  Workers workers(run);
  require_repeats("n_permutations", test.n_permutations);
  const Dataset data = Dataset::pair(x, y);
  const Settings settings = usable_settings(data, options, workers);
  if (!test.confounds) return test_rows(data, settings, Adjustment(data.rows()), test, workers);
  require(test.blocks.empty(),
          "confounds cannot be combined with blocks: removing confounds mixes rows across groups, "
          "and the test would not be valid");
  require(!settings.views[0].is_precomputed() && !settings.views[1].is_precomputed(),
          "confounds cannot be removed from a precomputed kernel; pass the rows");
  const Adjustment adjustment = adjustment_for(*test.confounds, data.rows(), workers);
  Settings adjusted = settings;
  const auto freed = [&](Index view) {
    ViewSettings& own = adjusted.views[view];
    Matrix rest = residuals(data[view], adjustment, workers);
    require(!rest.isZero(0), "the confounds leave nothing of ", own.label, " to test");
    if (!settings.linear) {
      // Residuals of discrete rows nearly tie, and a median width would collapse onto those gaps.
      const Columns columns = Columns::of(data[view], workers);
      own.scale = own.standardizes(columns.deviation());
      own.kernel = resolve_kernel(data[view], columns, own, settings.random_state, workers).spec;
      rest = robust_residuals(rest, adjustment, *own.scale, workers);
    }
    const Vector epsilons = epsilons_of(data[view]);
    return Data(std::move(rest)).rounded_to({epsilons.begin(), epsilons.end()});
  };
  return test_rows(Dataset(collect(2, freed), data.names()), adjusted, adjustment, test, workers);
}

}  // namespace orkcca
