#include "analysis/intervals.hpp"
#include "analysis/resampling.hpp"
#include "analysis/score.hpp"
#include "analysis/series.hpp"
#include "base/memory.hpp"
#include "base/random.hpp"
#include "fit/describe.hpp"
#include "fit/wide_route.hpp"
#include "linalg/products.hpp"
#include "orkcca/analysis.hpp"

namespace orkcca {

using namespace detail;

namespace {

/// A series is cut into at least this many stretches.
constexpr Index kLeastStretches = 10;

/// Draws groups of rows with replacement.
class Resampler {
 public:
  Resampler(const Dataset& data, const Indices& blocks, Workers& workers) : rows_(data.rows()) {
    Indices labels = blocks;
    const SerialDependence dependence =
        blocks.empty() ? serial_dependence(data, {}, workers) : SerialDependence{};
    require_stationary(dependence, rows_, "shuffle them, or give each its own label in blocks");
    if (dependence.span > 0) {
      // Carlstein's (1986) stretches, long enough to hold most of the dependence.
      const Index stretches =
          std::min(rows_, std::max(rows_ / (2 * dependence.span), kLeastStretches));
      for (Index row = 0; row < rows_; ++row) labels.push_back(row * stretches / rows_);
      block_length_ = ceil_div(rows_, stretches);
      margin_ = std::min(dependence.span / 2, block_length_ / 4);
    }
    groups_ = groups_of(labels, rows_);
  }

  Index groups() const { return count_of(groups_); }
  Index block_length() const { return block_length_; }

  struct Draw : Fold {
    Index distinct = 0;  ///< Of the training rows.
  };

  /// The test rows are those never drawn and, in a series, not next to one that was.
  Draw draw(Random& random) const {
    Draw draw;
    std::vector<bool> drawn(rows_);
    for (Index i = 0; i < groups(); ++i) {
      for (const Index row : groups_[random.below(groups())]) {
        draw.train.push_back(row);
        draw.distinct += !drawn[row];
        drawn[row] = true;
      }
    }
    for (Index row = 0; row < rows_; ++row) {
      if (!drawn[row] && !drawn[std::max<Index>(row - margin_, 0)] &&
          !drawn[std::min(row + margin_, rows_ - 1)]) {
        draw.test.push_back(row);
      }
    }
    return draw;
  }

 private:
  Index rows_, block_length_ = 1, margin_ = 0;
  std::vector<Indices> groups_;
};

constexpr const char* kInResample = "the distinct rows of a resample";

/// A rare forced draw is made again. If over one in twenty are, the rest would be a biased choice.
void require_mostly_unforced(const Resampler& resampler, const Settings& settings,
                             const Indices& ranks) {
  Random random(0);
  Indices distinct(100);
  for (Index& count : distinct) count = resampler.draw(random).distinct;
  std::sort(distinct.begin(), distinct.end());
  settings.require_unforced(0, 1, ranks, distinct[5], kInResample);
}

/// With `pairs` pairs, or as many as are left where a rare category was not drawn.
Model refit(const std::function<std::unique_ptr<Features>(const Settings&)>& make, Options options,
            Index pairs, Workers& workers) {
  std::visit([&](auto& chosen) { chosen.n_components = pairs; }, options);
  try {
    auto features = make(Settings(options));
    Solution solution = solve(*features, workers);
    Relations relations = std::move(*features).finish(solution, workers);
    // Nobody asks whether a resample's fit is loose.
    return describe(
        features->settings, features->adjustment.rows(), features->views, std::move(solution),
        std::move(relations), [](Index, Index) { return 0.0; }, workers);
  } catch (const RankTooLow& error) {
    if (error.rank == 0) throw;
    return refit(make, options, error.rank, workers);
  }
}

/// The signed permutation that matches pairs (rows) to the reference's (columns), the most alike
/// first.
Matrix alignment(const Matrix& agreement) {
  Matrix matching = Matrix::Zero(agreement.rows(), agreement.cols()), open = agreement.cwiseAbs();
  for (Index i = 0, j = 0; open.maxCoeff(&i, &j) >= 0;) {
    matching(i, j) = agreement(i, j) < 0 ? -1 : 1;
    open.row(i).setConstant(-1);
    open.col(j).setConstant(-1);
  }
  return matching;
}

PerView<Matrix> variates_of(const Model& model, const Dataset& data, Workers& workers) {
  ByView<Matrix> variates = HeldOut(model.fitted(), data).unit_variates(workers);
  return {std::move(variates[0]), std::move(variates[1])};
}

}  // namespace

BootstrapResult bootstrap(const Data& x, const Data& y, const Options& options,
                          const BootstrapOptions& resampling, const Run& run) {
  Workers workers(run);
  const Index count = resampling.n_resamples;
  require_repeats("n_resamples", count);
  const double level = resampling.confidence_level;
  require(level > 0 && level < 1, "confidence_level must lie between 0 and 1; got ", level);
  const Dataset data = Dataset::pair(x, y);
  const Settings settings = usable_settings(data, options, workers);
  require(!settings.views[0].is_precomputed() && !settings.views[1].is_precomputed(),
          "a precomputed kernel has no columns whose loadings could be resampled; pass the rows");
  const Resampler resampler(data, resampling.blocks, workers);
  const Model model = fit(data, settings, workers);
  const Indices ranks{model.ranks().x, model.ranks().y};
  const Index pairs = model.n_components();
  const bool unpenalized = settings.is_unpenalized();
  if (unpenalized) require_mostly_unforced(resampler, settings, ranks);
  // Resamples must not differ in which views they standardise.
  const Options same_scale = changed(options, [&](auto& chosen) { chosen.scale = model.scale(); });
  std::optional<WideResamples> wide;
  if (suits_wide_route(data, settings)) wide.emplace(data, Settings(same_scale), workers);
  const PerView<Matrix> reference = variates_of(model, data, workers);

  require_memory(3 * real(x.cols() + y.cols()) * real(pairs) * real(count),
                 "keeping the loadings of every resample", "lower n_resamples or n_components",
                 workers);
  PerView<Matrix> loadings{Matrix(x.cols() * pairs, count), Matrix(y.cols() * pairs, count)};
  Matrix out_of_bag(pairs, count);
  repeat_fits("bootstrap", count, data, settings, workers, [&](Index number) {
    Random random(resampling.random_state, number);
    constexpr int kAttempts = 20;
    std::optional<Model> fitted;
    Resampler::Draw draw;
    for (int attempt = 1; !fitted; ++attempt) {
      draw = resampler.draw(random);
      try {
        require(draw.test.size() >= 3, "fewer than 3 rows are left out of the bag");
        if (unpenalized) settings.require_unforced(0, 1, ranks, draw.distinct, kInResample);
        const Dataset rows = select(data, settings, draw.train, draw.train);
        const auto make = [&](const Settings& own) {
          return wide ? wide->features(rows, draw.train, own, workers)
                      : features_of(rows, own, Need::components, workers);
        };
        fitted = refit(make, same_scale, pairs, workers);
      } catch (const InvalidInput& error) {
        require(attempt < kAttempts, "the resampled rows cannot be fitted: ", error.what());
      }
    }
    const PerView<Matrix> variates = variates_of(*fitted, data, workers);
    const Matrix matching = alignment(product(variates.x.transpose(), reference.x, workers) +
                                      product(variates.y.transpose(), reference.y, workers));
    for (const Index view : {0, 1}) {
      loadings[view].col(number) =
          product(fitted->fitted().views[view].loadings[view], matching, workers).reshaped();
    }
    const Vector held_out =
        paired_correlations(take_rows(variates.x, draw.test), take_rows(variates.y, draw.test));
    out_of_bag.col(number) = matching.cwiseAbs().transpose() * held_out;
  });
  BootstrapResult result{model,
                         {to_table(loadings.x), to_table(loadings.y)},
                         to_table(out_of_bag),
                         {},
                         {},
                         resampler.block_length()};
  for (const Index view : {0, 1}) {
    std::tie(result.lower[view], result.upper[view]) =
        correlation_intervals(model.fitted().views[view].loadings[view], loadings[view], level,
                              resampler.groups(), workers);
  }
  return result;
}

}  // namespace orkcca
