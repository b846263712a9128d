// Choosing the parameters and testing the finding.
#pragma once

#include "orkcca/model.hpp"

namespace orkcca {

struct Fold {
  std::vector<Index> train, test;
};

/// The held-out mean correlation of ORCCA or ORKCCA: a row per regularization, a column per fold.
/// If some fold holds out fewer than 3 rows, the held-out variates of all folds are pooled and
/// there is one column.
ORKCCA_API Table cross_validate(const Data& x, const Data& y, const Options& options,
                                const std::vector<PerView<double>>& regularizations,
                                const std::vector<Fold>& folds, const Run& run = {});

/// The scale of each view, about which a search should look.
struct NaturalScale {
  /// What the regularization is added to: the median variance of a column for ORCCA, the total
  /// variance of the kernel features for ORKCCA.
  PerView<double> variance;
  PerView<std::optional<double>> gamma;
};

ORKCCA_API NaturalScale natural_scale(const Data& x, const Data& y, const Options& options,
                                      const Run& run = {});

enum class Exchange { within, whole };

struct PermutationOptions {
  Index n_permutations = 999;
  std::optional<Data> confounds = {};
  std::vector<Index> blocks = {};  ///< A group label for each row, or empty.
  /// Shuffle rows within each group, or exchange whole groups of equal size.
  Exchange exchange = Exchange::within;
  std::uint64_t random_state = 0;
};

struct PermutationResult {
  std::vector<double> pvalues;       ///< One per pair, corrected for the family-wise error.
  std::vector<double> correlations;  ///< Pearson, with the confounds removed.
  std::vector<double> statistics;    ///< sqrt(eigenvalue), which is what is tested.
  Table null_distribution;           ///< The statistic: a row per permutation, a column per pair.
};

ORKCCA_API PermutationResult permutation_test(const Data& x, const Data& y, const Options& options,
                                              const PermutationOptions& test = {},
                                              const Run& run = {});

struct BootstrapOptions {
  Index n_resamples = 999;
  std::vector<Index> blocks = {};  ///< Group labels: whole groups are resampled.
  std::uint64_t random_state = 0;
};

/// One column per resample, with the pairs' order and signs aligned to the full fit.
struct BootstrapResult {
  Model model;                    ///< The full fit.
  PerView<Table> loadings;        ///< Each column holds a loadings matrix, pair after pair.
  Table out_of_bag_correlations;  ///< A row per pair.
};

ORKCCA_API BootstrapResult bootstrap(const Data& x, const Data& y, const Options& options,
                                     const BootstrapOptions& resampling = {}, const Run& run = {});

}  // namespace orkcca
