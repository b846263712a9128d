#pragma once

#include "base/check.hpp"
#include "data/labels.hpp"
#include "data/weights.hpp"
#include "features/links.hpp"
#include "solver/selection.hpp"

namespace orkcca::detail {

/// More components were asked for than the views have dimensions.
struct RankTooLow : InvalidInput {
  RankTooLow(const std::string& message, Index found) : InvalidInput(message), rank(found) {}
  Index rank;
};

/// The kernel is empty wherever the columns are the features, the penalty is then the RKHS one, and
/// the scale is never empty beside an option in the data's own units.
struct ViewSettings : ViewOptions {
  std::string label;
  /// Whether it was given a kernel, even a linear one that has been dropped.
  bool is_kernel = false;
  /// Whether other views compete with it for a part in the components.
  bool has_rivals = false;

  /// Whether to standardise columns that have these deviations.
  bool standardizes(const Vector& deviations) const;
  bool is_precomputed() const { return kernel && kernel->type == KernelType::precomputed; }
  /// Whether standardising would change what an option means. A supplied kernel has its own units.
  bool has_option_in_units() const;
  void require_in_range(double given_regularization) const;
  /// Refuses what is neither a count nor a share, and a count over `cols` if those are known.
  void require_keepable(double given_keep, Index cols = std::numeric_limits<Index>::max()) const;
};

/// How many of so many columns a `keep` stands for.
Index columns_kept(double keep, Index cols);
/// The same for each view of a sparse fit.
Indices columns_kept(const ByView<double>& keeps, const Eigenproblem& problem);

/// The options of any model, checked and in one form.
struct Settings {
  /// Throws InvalidInput. The names are those of a Dataset; the models of two views have X and Y.
  explicit Settings(const Options& chosen, const Names& names = pair_names());

  Options options;
  Names view_names;
  ByView<ViewSettings> views;
  Links links;
  std::optional<Index> n_components, max_rank;
  std::uint64_t random_state = 0;
  bool orthogonal = false, whiten = false;
  bool linear = true;  ///< Whether all views are, also in the guise of a linear kernel.
  std::optional<SelectionRule> selection;  ///< For a sparse fit.

  Index view_count() const { return count_of(views); }
  bool is_classical() const { return std::holds_alternative<CcaOptions>(options); }
  bool is_multi() const { return std::holds_alternative<MultiCcaOptions>(options); }
  /// Whether the last view holds labels.
  bool has_labels() const { return count_unlabelled(view_names) < view_count(); }
  Index kernel_count() const;
  bool is_unpenalized() const;
  /// Each view's keep, and infinity where it has none.
  ByView<double> keeps() const;
  /// Whether the data choose every regularization and kernel width.
  bool is_automatic() const;
  /// How many components to find. Throws RankTooLow at more than any two linked views both allow.
  Index count_within(const Indices& ranks) const;
  /// The error for a view that limits the components to `rank`.
  RankTooLow rank_too_low(Index view, Index rank) const;
  /// Refuses two views whose ranks leave an unpenalised fit no choice. `counted` says what `rows`
  /// counts.
  void require_unforced(Index a, Index b, const Indices& ranks, Index rows,
                        const char* counted) const;
  /// The same for every link that has no penalty at either end.
  void require_unforced(const Indices& ranks, Index rows, const char* counted) const;
  /// Refuses data that count for a single row.
  void require_several_rows(const SampleSize& size) const;
};

/// A copy of ORCCA's or ORKCCA's options, after change(copy).
template <class Change>
Options changed(Options options, const Change& change) {
  if (auto* linear = std::get_if<OrccaOptions>(&options)) change(*linear);
  if (auto* kernel = std::get_if<OrkccaOptions>(&options)) change(*kernel);
  return options;
}

}  // namespace orkcca::detail
