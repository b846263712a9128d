#include "analysis/intervals.hpp"
#include "analysis/resampler.hpp"
#include "analysis/score.hpp"
#include "analysis/tuning.hpp"
#include "base/memory.hpp"
#include "fit/describe.hpp"
#include "fit/wide_route.hpp"
#include "linalg/products.hpp"

namespace orkcca {

using namespace detail;

namespace {

constexpr const char* kInResample = "the distinct rows of a resample";

/// A rare forced draw is made again. If over one in twenty are, the rest would be a biased choice.
void require_mostly_unforced(const Resampler& resampler, const Settings& settings,
                             const Indices& ranks, Index confounds) {
  const auto is_free = [](const ViewSettings& view) { return view.regularization == 0.0; };
  if (std::none_of(settings.views.begin(), settings.views.end(), is_free)) return;
  Random random(0);
  Indices distinct(100);
  for (Index& count : distinct) count = resampler.draw(random).distinct;
  std::sort(distinct.begin(), distinct.end());
  settings.require_unforced(ranks, distinct[5] - confounds, kInResample);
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

/// Resamples must not differ in which views they standardise. Nor can they choose penalties by the
/// labels, since a row that is left out has copies that stay in.
Options with_choices_of(const Fitted& fitted, Options options) {
  const Settings& settings = fitted.settings;
  if (auto* multi = std::get_if<MultiCcaOptions>(&options)) {
    multi->views.resize(count_unlabelled(settings.view_names),
                        multi->views.empty() ? ViewOptions{} : multi->views[0]);
    for (Index view = 0; view < count_of(multi->views); ++view) {
      multi->views[view].scale = fitted.views[view].scaled;
      if (settings.has_labels() && !settings.selection)
        multi->views[view].regularization = fitted.views[view].regularization;
    }
  }
  return changed(options, [&](auto& chosen) {
    chosen.scale = PerView<bool>{fitted.views[0].scaled, fitted.views[1].scaled};
  });
}

/// The rows that count, with a preparation that goes by their positions among those.
Dataset counted_with_preparation(const Dataset& given) {
  const Indices kept = given.counted_rows();
  if (count_of(kept) == given.rows() || !given.has_preparation()) return counted(given);
  const auto prepare = [given, kept](Indices rows) {
    for (Index& row : rows) row = kept[row];
    const Dataset prepared = given.prepared_on(rows).take_rows(kept);
    return collect(count_unlabelled(given.names()), [&](Index view) { return prepared[view]; });
  };
  return counted(given).with_preparation(prepare);
}

/// The search on these rows of the data, without the folds that hold none of them out.
Search search_among(const Search& search, const Indices& rows, Index total) {
  Search own{search, {}};
  for (const Fold& fold : search.folds) {
    own.folds.push_back(fold_among(fold, rows, total));
    if (own.folds.back().test.empty()) own.folds.pop_back();
  }
  return own;
}

/// What all resamples share.
class Refits {
 public:
  Refits(const Dataset& data, const Options& options, const std::optional<Search>& search,
         const Fitted& full, Workers& workers)
      : data_(data),
        options_(with_choices_of(full, options)),
        search_(search),
        full_(full),
        ranks_(collect(data.size(), [&](Index view) { return full.views[view].rank; })),
        reference_(HeldOut(full, data, workers).unit_variates(workers)) {
    if (suits_wide_route(data, full.settings) && !full.settings.selection && !has_sparse(data) &&
        !data.has_preparation()) {
      wide_.emplace(data, Settings(with_choices_of(full, full.settings.options), data.names()),
                    workers);
    }
  }

  const Indices& ranks() const { return ranks_; }

  struct Outcome {
    ByView<Matrix> loadings;
    Vector out_of_bag;
    ByView<Matrix> selected = {};  ///< 1 where a pair selected a column.
  };

  /// Throws InvalidInput if these rows cannot be fitted.
  Outcome on(const Resampler::Draw& draw, Workers& workers) const {
    require(count_of(draw.test) >= kLeastScoredRows, "fewer than 3 rows are left out of the bag");
    full_.settings.require_unforced(ranks_, draw.distinct - full_.confounding.rank(), kInResample);
    const Dataset prepared = data_.prepared_on(draw.train);
    const Dataset resample = prepared.take_rows(draw.train);
    const Model model = refit(resample, draw.train, options_for(resample, draw.train, workers),
                              full_.correlations.size(), workers);
    const HeldOut all(model.fitted(), prepared, workers, Confounding::Unseen::allowed);
    const ByView<Matrix> variates = all.variates(workers);
    Matrix agreement = Matrix::Zero(model.n_components(), full_.correlations.size());
    for (Index view = 0; view < data_.size(); ++view) {
      add_product(1, unit_columns(variates[view], all.adjustment).transpose(), reference_[view],
                  agreement, workers);
    }
    const Matrix matching = alignment(agreement);
    const Vector weights = take_rows(or_ones(all.adjustment.weights(), data_.rows()), draw.test);
    const Vector held_out = full_.settings.links.mean(all.positions, [&](Index a, Index b) {
      return paired_correlations(take_rows(variates[a], draw.test),
                                 take_rows(variates[b], draw.test), weights);
    });
    Outcome outcome{{}, matching.cwiseAbs().transpose() * held_out};
    const ByView<Matrix> again = data_.has_preparation()
                                     ? loadings_of_full_columns(draw.train, variates, workers)
                                     : ByView<Matrix>();
    for (Index view = 0; view < data_.size(); ++view) {
      const Matrix& own = again.empty() ? model.fitted().views[view].loadings[view] : again[view];
      outcome.loadings.push_back(product(own, matching, workers));
      if (!full_.settings.selection) continue;
      outcome.selected.push_back(
          product(selected_by(model.fitted(), view), Matrix(matching.cwiseAbs()), workers));
    }
    return outcome;
  }

 private:
  Options options_for(const Dataset& resample, const Indices& rows, Workers& workers) const {
    if (!search_) return options_;
    const Options scored =
        changed(options_, [&](auto& chosen) { chosen.n_components = full_.correlations.size(); });
    return tuned(resample, scored, search_among(*search_, rows, data_.rows()), workers);
  }

  /// With `pairs` pairs, or as many as are left where a rare category was not drawn.
  Model refit(const Dataset& resample, const Indices& rows, Options options, Index pairs,
              Workers& workers) const {
    std::visit([&](auto& chosen) { chosen.n_components = pairs; }, options);
    const Settings settings(options, data_.names());
    std::optional<Model> model;
    const auto use = [&](std::unique_ptr<Features> features) {
      Solution solution = solve(*features, workers);
      Relations relations = std::move(*features).finish(solution, workers);
      // Nobody asks whether a resample's fit is loose.
      model = describe(
          settings, *features, features->views, std::move(solution), std::move(relations),
          [](Index, Index) { return 0.0; }, workers);
    };
    try {
      wide_ ? use(wide_->features(resample, rows, settings, workers))
            : with_features(resample, settings, workers, use);
      return *model;
    } catch (const RankTooLow& error) {
      if (error.rank == 0) throw;
      return refit(resample, rows, options, error.rank, workers);
    }
  }

  /// Among the full fit's columns, which those of another preparation match by their names.
  Matrix selected_by(const Fitted& fitted, Index view) const {
    const Names &known = full_.views[view].names, &own = fitted.views[view].names;
    const std::vector<Indices>& columns = fitted.selection.columns[view];
    const Index cols = data_[view].cols();
    require(own != known || fitted.views[view].mean.size() == cols, "the preparation of ",
            data_[view].label(), " gives other columns, and no names to match them by");
    Matrix selected = Matrix::Zero(cols, fitted.correlations.size());
    for (Index pair = 0; pair < count_of(columns); ++pair) {
      for (Index j : columns[pair]) {
        if (own != known && !own.empty())
          j = std::find(known.begin(), known.end(), own[j]) - known.begin();
        if (j < cols) selected(j, pair) = 1;
      }
    }
    return selected;
  }

  /// A preparation may give each resample columns of its own, such as other principal components.
  ByView<Matrix> loadings_of_full_columns(const Indices& rows, const ByView<Matrix>& variates,
                                          Workers& workers) const {
    const Dataset columns = residuals_of(data_.take_rows(rows), workers);
    const Adjustment adjustment(columns.rows(), weights_of(columns));
    return collect(data_.size(), [&](Index view) {
      return loadings_on(columns[view], {unit_columns(take_rows(variates[view], rows), adjustment)},
                         adjustment, workers)[0];
    });
  }

  const Dataset& data_;
  Options options_;
  const std::optional<Search>& search_;
  const Fitted& full_;
  Indices ranks_;
  ByView<Matrix> reference_;
  std::optional<WideResamples> wide_;
};

}  // namespace

Bootstrap<ByView<Table>> bootstrap(const Dataset& given, const Options& options,
                                   const BootstrapOptions& resampling, const Run& run) {
  Workers workers(run);
  const Index count = resampling.n_resamples;
  require_repeats("n_resamples", count);
  const double level = resampling.confidence_level;
  require(level > 0 && level < 1, "confidence_level must lie between 0 and 1; got ", level);
  const Settings settings = resampling.search
                                ? usable_settings(given, options, *resampling.search, workers)
                                : usable_settings(given, options, workers);
  for (const ViewSettings& view : settings.views) {
    require(!view.is_precomputed(),
            "a precomputed kernel has no columns whose loadings could be resampled; pass the rows");
  }
  const Dataset data = counted_with_preparation(given);
  const std::optional<Search> search = counted_search(resampling.search, given);
  const Resampler resampler(data, counted_labels(resampling.blocks, given), workers);
  const Model model =
      fit(data, search ? Settings(tuned(given, options, *resampling.search, workers)) : settings,
          workers);
  const Fitted& full = model.fitted();
  const Refits refits(data, options, search, full, workers);
  require_mostly_unforced(resampler, full.settings, refits.ranks(), full.confounding.rank());

  const Index pairs = model.n_components();
  require_memory(3 * real(column_starts(data).back()) * real(pairs) * real(count),
                 "keeping the loadings of every resample", "lower n_resamples or n_components",
                 workers);
  auto loadings =
      collect(data.size(), [&](Index view) { return Matrix(data[view].cols() * pairs, count); });
  Matrix out_of_bag(pairs, count);
  // Whole numbers add up to the same in any order.
  auto selected = collect(data.size(), [&](Index view) -> Matrix {
    return Matrix::Zero(full.settings.selection ? data[view].cols() : 0, pairs);
  });
  std::mutex adding;
  repeat_fits("bootstrap", count, data, settings, workers, [&](Index number) {
    constexpr int kAttempts = 20;
    Random random(resampling.random_state, number);
    for (int attempt = 1;; ++attempt) {
      try {
        const Refits::Outcome outcome = refits.on(resampler.draw(random), workers);
        for (Index view = 0; view < data.size(); ++view)
          loadings[view].col(number) = outcome.loadings[view].reshaped();
        out_of_bag.col(number) = outcome.out_of_bag;
        const std::lock_guard lock(adding);
        for (Index view = 0; view < count_of(outcome.selected); ++view)
          selected[view] += outcome.selected[view];
        return;
      } catch (const InvalidInput& error) {
        require(attempt < kAttempts, "the resampled rows cannot be fitted: ", error.what());
      }
    }
  });
  Bootstrap<ByView<Table>> result{model, {}, to_table(out_of_bag),
                                  {},    {}, resampler.block_length()};
  for (Index view = 0; view < data.size(); ++view) {
    const Uncertainty found = uncertainty_of(full.views[view].loadings[view], loadings[view], level,
                                             resampler.groups(), workers);
    result.loadings.push_back(to_table(loadings[view]));
    result.lower.push_back(to_table(found.lower));
    result.upper.push_back(to_table(found.upper));
    result.standard_errors.push_back(to_table(found.standard_errors));
    result.ratios.push_back(to_table(found.ratios));
    result.selection_frequency.push_back(to_table(selected[view] / real(count)));
  }
  return result;
}

BootstrapResult bootstrap(const Data& x, const Data& y, const Options& options,
                          const BootstrapOptions& resampling, const Run& run) {
  auto found = bootstrap(Dataset::pair(x, y), options, resampling, run);
  const auto pair = [](ByView<Table>& tables) {
    return PerView<Table>(std::move(tables[0]), std::move(tables[1]));
  };
  return {found.model,
          pair(found.loadings),
          found.out_of_bag_correlations,
          pair(found.lower),
          pair(found.upper),
          found.block_length,
          pair(found.standard_errors),
          pair(found.ratios),
          pair(found.selection_frequency)};
}

}  // namespace orkcca
