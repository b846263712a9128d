// Choosing the parameters and testing the finding. Each call takes a Dataset, or two views.
#pragma once

#include "orkcca/model.hpp"

namespace orkcca {

struct Fold {
  std::vector<Index> train, test;
};

/// Held-out mean correlations: a row per candidate, a column per fold. If some fold holds out
/// fewer than 3 rows, the held-out variates of all folds are pooled and there is one column.
struct Scores : Table {
  Index n_components = 0;  ///< The mean is over this many pairs.
};

/// Scores ORCCA or ORKCCA at each of the regularizations, or SparseCCA with those as its keeps.
/// With no n_components, over the pairs that hold up on held-out rows. The confounds' effect is
/// learnt in each fold.
ORKCCA_API Scores cross_validate(const Dataset& data, const Options& options,
                                 const std::vector<PerView<double>>& regularizations,
                                 const std::vector<Fold>& folds, const Run& run = {});
/// The same for folds that are too many to hold. Threads call fold(0), fold(1), ... at once, and
/// each more than once.
ORKCCA_API Scores cross_validate(const Dataset& data, const Options& options,
                                 const std::vector<PerView<double>>& regularizations, Index n_folds,
                                 const std::function<Fold(Index)>& fold, const Run& run = {});

/// The position of the keeps that select the fewest columns, among those whose mean score is within
/// one standard error of the best (Breiman et al., 1984). The error is that of the best's mean.
ORKCCA_API Index fewest_within_error(const Dataset& data, const std::vector<PerView<double>>& keeps,
                                     const Scores& scores);

/// Which views a fit with these options would standardise. A search sets its options' scale to this
/// first, since the numbers that it tries would switch the automatic choice off.
ORKCCA_API PerView<bool> choose_scale(const Dataset& data, const Options& options,
                                      const Run& run = {});

/// The scale of each view, about which a search should look.
struct NaturalScale {
  /// What the regularization is added to: the median variance of a column for ORCCA, the total
  /// variance of the kernel features for ORKCCA.
  PerView<double> variance;
  PerView<std::optional<double>> gamma;
  PerView<double> least_variance;  ///< For ORCCA, of the columns that vary.
};

/// Of the views as they are, unless the options' scale is set.
ORKCCA_API NaturalScale natural_scale(const Dataset& data, const Options& options,
                                      const Run& run = {});

/// What a search tries unless it is told otherwise: every gamma with every regularization.
struct SearchGrid {
  /// For ORCCA, 1e-4 to 100 times each view's median column variance, in every combination. For
  /// ORKCCA, six powers of ten that follow the size of each kernel.
  std::vector<PerView<double>> regularizations;
  /// A quarter of, once and four times the widths. Empty if no kernel has one.
  std::vector<PerView<std::optional<double>>> gammas;
  /// For SparseCCA, in place of both: 1, 2, 5, 10 and then doubling to 640, as far as each view has
  /// columns.
  std::vector<PerView<double>> keeps = {};
};

/// The regularizations and widths lie about natural_scale().
ORKCCA_API SearchGrid default_grid(const Dataset& data, const Options& options,
                                   const Run& run = {});

/// A search that a test or the bootstrap repeats, for ORCCA, ORKCCA or SparseCCA.
struct Search : SearchGrid {
  std::vector<Fold> folds;
};

/// If two views are series, the distance in rows at which their dependence has faded. 0 if the
/// rows are independent, or merely sorted. Folds should keep such a gap about their test rows.
ORKCCA_API Index serial_span(const Dataset& data, const Run& run = {});

/// How the rows of all views but the first, or of the labels alone, are rearranged. With no blocks,
/// all rows are one group.
enum class Exchange {
  within,     ///< Shuffle the rows within each group.
  whole,      ///< Exchange whole groups with those of their size.
  shift,      ///< Shift each group's rows in a circle.
  automatic,  ///< Shift if the views are series, and otherwise shuffle within.
  given       ///< As PermutationOptions::permutations says.
};

/// The most permutations or resamples of one call.
inline constexpr Index kMostRepeats = 100'000'000;

struct PermutationOptions {
  Index n_permutations = 999;  ///< One series of n rows has only n - 1 shifts; each is used once.
  std::optional<Data> confounds = {};  ///< In place of those of the Dataset.
  std::vector<Index> blocks = {};      ///< A group label for each row, or empty.
  Exchange exchange = Exchange::automatic;
  std::uint64_t random_state = 0;
  /// In place of exchange: in each, the row of Y that each row of X gets. Blocks then only say
  /// which rows are related, for the confounds.
  std::vector<std::vector<Index>> permutations = {};
  std::optional<Search> search = {};  ///< Repeated in each permutation.
};

struct PermutationResult {
  std::vector<double> pvalues;       ///< One per pair, corrected for the family-wise error.
  std::vector<double> correlations;  ///< Pearson, with the confounds removed.
  std::vector<double> statistics;    ///< What is tested: sqrt(eigenvalue), but see docs/labels.md.
  Table null_distribution;           ///< The statistic: a row per permutation, a column per pair.
  Exchange exchange = Exchange::within;  ///< The scheme that was used.
};

/// Refuses weights that differ, but for those of 0.
ORKCCA_API PermutationResult permutation_test(const Dataset& data, const Options& options,
                                              const PermutationOptions& test = {},
                                              const Run& run = {});

/// The table, with each NaN replaced by what the dataset's confounds predict, plus a random row's
/// residual. A link among imputed views is real only if it holds for these too; give each view its
/// own random_state. So that encoders and logarithms still work, a discrete column gets values that
/// it has, and a positive one stays so.
ORKCCA_API Table completed_by_confounds(const Data& table, const Dataset& data,
                                        std::uint64_t random_state, const Run& run = {});

struct BootstrapOptions {
  Index n_resamples = 999;
  /// Group labels: whole groups are resampled. With none, single rows are, or stretches of a
  /// series.
  std::vector<Index> blocks = {};
  std::uint64_t random_state = 0;
  double confidence_level = 0.95;
  std::optional<Search> search = {};  ///< Repeated in each resample.
};

/// One column per resample, with the pairs' order and signs aligned to the full fit. A pair that a
/// resample lacks has loadings and a correlation of 0.
template <class Tables>
struct Bootstrap {
  Model model;      ///< The full fit.
  Tables loadings;  ///< For each view. A column holds a loadings matrix, pair after pair.
  Table out_of_bag_correlations;  ///< A row per pair.
  Tables lower, upper;            ///< The confidence limits of the loadings.
  Index block_length = 1;         ///< Of the stretches, if the rows were taken for a series.
  Tables standard_errors = {};    ///< The deviations of the resamples' loadings.
  Tables ratios = {};             ///< The loadings over those; 0 for a constant column.
  /// For a sparse fit, the share of resamples in which each pair selected each column.
  Tables selection_frequency = {};
};
using BootstrapResult = Bootstrap<PerView<Table>>;

/// A resampled row keeps its weight.
ORKCCA_API Bootstrap<std::vector<Table>> bootstrap(const Dataset& data, const Options& options,
                                                   const BootstrapOptions& resampling = {},
                                                   const Run& run = {});

// The short forms for two views.

inline Scores cross_validate(const Data& x, const Data& y, const Options& options,
                             const std::vector<PerView<double>>& regularizations,
                             const std::vector<Fold>& folds, const Run& run = {}) {
  return cross_validate(Dataset::pair(x, y), options, regularizations, folds, run);
}
inline Scores cross_validate(const Data& x, const Data& y, const Options& options,
                             const std::vector<PerView<double>>& regularizations, Index n_folds,
                             const std::function<Fold(Index)>& fold, const Run& run = {}) {
  return cross_validate(Dataset::pair(x, y), options, regularizations, n_folds, fold, run);
}
inline PerView<bool> choose_scale(const Data& x, const Data& y, const Options& options,
                                  const Run& run = {}) {
  return choose_scale(Dataset::pair(x, y), options, run);
}
inline NaturalScale natural_scale(const Data& x, const Data& y, const Options& options,
                                  const Run& run = {}) {
  return natural_scale(Dataset::pair(x, y), options, run);
}
inline SearchGrid default_grid(const Data& x, const Data& y, const Options& options,
                               const Run& run = {}) {
  return default_grid(Dataset::pair(x, y), options, run);
}
inline Index serial_span(const Data& x, const Data& y, const Run& run = {}) {
  return serial_span(Dataset::pair(x, y), run);
}
inline PermutationResult permutation_test(const Data& x, const Data& y, const Options& options,
                                          const PermutationOptions& test = {},
                                          const Run& run = {}) {
  return permutation_test(Dataset::pair(x, y), options, test, run);
}
ORKCCA_API BootstrapResult bootstrap(const Data& x, const Data& y, const Options& options,
                                     const BootstrapOptions& resampling = {}, const Run& run = {});

}  // namespace orkcca
