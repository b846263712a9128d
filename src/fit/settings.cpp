#include "fit/settings.hpp"

#include "fit/automatic.hpp"
#include "fit/checked_links.hpp"
#include "kernels/kernel.hpp"
#include "solver/tolerances.hpp"

namespace orkcca::detail {
namespace {

// Each model's options become a ViewOptions for each view, and the rest of the settings.

ByView<ViewOptions> unpack(const CcaOptions&, Settings& settings) {
  settings.whiten = true;
  return ByView<ViewOptions>(2, {{}, 0.0, Penalty::rkhs, true});
}

template <class Regularized>
ByView<ViewOptions> unpack_pair(const Regularized& options, Settings& settings) {
  settings.orthogonal = options.orthogonal;
  settings.whiten = options.whiten;
  return collect(2, [&](Index view) {
    return ViewOptions{{}, options.regularization[view], Penalty::rkhs, options.scale[view]};
  });
}

ByView<ViewOptions> unpack(const OrccaOptions& options, Settings& settings) {
  return unpack_pair(options, settings);
}

ByView<ViewOptions> unpack(const OrkccaOptions& options, Settings& settings) {
  settings.max_rank = options.max_rank;
  settings.random_state = options.random_state;
  ByView<ViewOptions> views = unpack_pair(options, settings);
  for (const Index view : {0, 1}) {
    views[view].kernel = options.kernel[view];
    views[view].penalty = options.penalty;
  }
  return views;
}

ByView<ViewOptions> unpack(const SparseCcaOptions& options, Settings& settings) {
  settings.selection = {options.nonnegative, options.max_iter, tolerance::kSparseFit};
  return collect(2, [&](Index view) {
    return ViewOptions{{}, {}, Penalty::rkhs, options.scale[view], options.keep[view]};
  });
}

ByView<ViewOptions> unpack(const MultiCcaOptions& options, Settings& settings) {
  settings.max_rank = options.max_rank;
  settings.random_state = options.random_state;
  const Index count = count_unlabelled(settings.view_names), given = count_of(options.views);
  require(given <= 1 || given == count, "there are options for ", given, " views, and ", count,
          " views; give one for all or one for each");
  ByView<ViewOptions> views = options.views;
  views.resize(count, given == 1 ? options.views[0] : ViewOptions{});
  if (std::any_of(views.begin(), views.end(), [](auto& view) { return view.keep; })) {
    settings.selection = {false, options.max_iter, tolerance::kSparseFit};
  }
  if (count == count_of(settings.view_names)) return views;
  // The labels have no penalty.
  views.push_back(
      {{}, settings.selection ? std::nullopt : std::optional(0.0), Penalty::rkhs, true});
  return views;
}

void validate_selection(const ViewSettings& view) {
  require(!view.keep || !view.kernel, "keep selects columns, and ", view.label,
          " has a kernel, which has no weights on them; set keep for the linear views alone");
  if (view.keep) view.require_keepable(*view.keep);
  require(view.kernel || !view.regularization, "with keep, linear views have no regularization, ",
          "and ", view.label, " was given one; leave it automatic");
}

void validate_view(const ViewSettings& view, bool landmarks) {
  if (view.regularization) view.require_in_range(*view.regularization);
  const std::string of = " for " + view.label;
  require(view.penalty == Penalty::coefficients || view.penalty == Penalty::rkhs,
          "penalty must be one of the Penalty values", of);
  if (!view.kernel) return;
  const Kernel& kernel = *view.kernel;
  require(static_cast<std::size_t>(kernel.type) < formulas().size(),
          "kernel must be one of the KernelType values", of);
  require(!kernel.gamma || (*kernel.gamma > 0 && std::isfinite(*kernel.gamma)),
          "gamma must be a positive finite number or \"median\"; got ", kernel.gamma.value_or(0),
          of);
  require(kernel.degree >= 1, "degree must be a positive integer; got ", kernel.degree, of);
  require(kernel.coef0 >= 0 && std::isfinite(kernel.coef0),
          "coef0 must be a finite number that is not negative; got ", kernel.coef0, of);
  require(kernel.type != KernelType::callable || kernel.function,
          "a callable kernel needs its function", of);
  if (!view.is_precomputed()) return;
  require(view.scale != true, "scale=True cannot be applied to a precomputed kernel, as", of);
  require(!landmarks, "max_rank needs the rows, not a precomputed kernel,", of);
}

}  // namespace

bool ViewSettings::standardizes(const Vector& deviations) const {
  return scale.has_value() ? *scale : has_mixed_units(deviations);
}

bool ViewSettings::has_option_in_units() const {
  if (!kernel || kernel->type == KernelType::linear) return regularization.has_value();
  return is_supplied(*kernel) || (has_width(*kernel) && kernel->gamma);
}

void ViewSettings::require_in_range(double given) const {
  require(given < 1e100 && (is_kernel ? given > 1e-100 : given >= 0), "regularization must be a ",
          is_kernel ? "positive number, from 1e-100" : "number from 0", " to 1e100; got ", given,
          " for ", label);
}

void ViewSettings::require_keepable(double given, Index cols) const {
  require(given > 0 && std::isfinite(given) && (given < 1 || given == std::floor(given)),
          "keep must be a whole number of columns, or a share between 0 and 1; got ", given,
          " for ", label);
  require(given <= real(cols), "keep is ", given, " for ", label, ", which has only ", cols,
          " column(s)");
}

Index columns_kept(double keep, Index cols) {
  const double count = keep < 1 ? std::round(keep * real(cols)) : keep;
  return static_cast<Index>(std::clamp(count, 1.0, real(cols)));
}

Indices columns_kept(const ByView<double>& keeps, const Eigenproblem& problem) {
  return collect(count_of(keeps), [&](Index view) {
    return columns_kept(keeps[view], problem.selectable[view]->cols());
  });
}

Settings::Settings(const Options& chosen, const Names& names)
    : options(chosen), view_names(is_multi() ? names : pair_names()) {
  require(is_multi() || count_unlabelled(names) == count_of(names),
          "only MultiCCA takes labels; give the other models their indicators as Y");
  require(is_multi() ? names.size() >= 2 : names.size() == 2,
          is_multi() ? "MultiCCA needs at least 2 views; got "
                     : "only MultiCCA takes other than 2 views; got ",
          names.size());
  const auto unpack_any = [this](const auto& of_model) {
    n_components = of_model.n_components;
    return unpack(of_model, *this);
  };
  for (const ViewOptions& given : std::visit(unpack_any, options)) {
    views.push_back({given, view_label(view_names, view_count()), given.kernel.has_value()});
    ViewSettings& view = views.back();
    validate_view(view, max_rank.has_value());
    if (selection) validate_selection(view);
    view.has_rivals = names.size() > 2;
    if (!view.kernel) view.penalty = Penalty::rkhs;
    if (selection && !view.kernel) view.scale = view.scale.value_or(true);
    if (!view.scale.has_value() && view.has_option_in_units()) view.scale = false;
    linear = linear && view.penalty == Penalty::rkhs &&
             (!view.kernel || view.kernel->type == KernelType::linear);
  }
  require(n_components.value_or(1) >= 1, "n_components must be a positive integer; got ",
          n_components.value_or(1));
  require(!selection || selection->most_iterations >= 1,
          "max_iter must be a positive integer; got ", selection ? selection->most_iterations : 0);
  require(!max_rank || *max_rank > *n_components,
          "max_rank must be an integer above n_components=", n_components.value_or(0), "; got ",
          max_rank.value_or(0));
  links = is_multi() ? checked_links(std::get<MultiCcaOptions>(options).links, view_names)
                     : Links::complete(2);
  // The linear route never squares the data.
  for (ViewSettings& view : views) {
    if (linear && !max_rank && !selection) view.kernel.reset();
  }
}

Index Settings::kernel_count() const {
  return std::count_if(views.begin(), views.end(), [](auto& view) { return view.kernel; });
}

bool Settings::is_unpenalized() const {
  return std::all_of(views.begin(), views.end(),
                     [](auto& view) { return view.regularization == 0.0; });
}

ByView<double> Settings::keeps() const {
  return collect(view_count(), [&](Index view) { return views[view].keep.value_or(HUGE_VAL); });
}

bool Settings::is_automatic() const {
  // A penalty that the labels chose has been judged on left-out rows, whatever the width.
  const auto is_given = [&](const ViewSettings& view) {
    return view.regularization || (!has_labels() && view.has_option_in_units());
  };
  return std::none_of(views.begin(), views.begin() + count_unlabelled(view_names), is_given);
}

Index Settings::count_within(const Indices& ranks) const {
  // By interlacing, so many roots are sure not to be negative. A constant view is no use, though.
  Index limiting = std::min_element(ranks.begin(), ranks.end()) - ranks.begin();
  for (const auto& [a, b, weight] : links.all()) {
    const Index lesser = ranks[b] < ranks[a] ? b : a;
    if (a != b && ranks[limiting] > 0 && ranks[lesser] > ranks[limiting]) limiting = lesser;
  }
  const Index rank = ranks[limiting], count = n_components.value_or(std::max<Index>(rank, 1));
  if (count <= rank) return count;
  throw rank_too_low(limiting, rank);
}

RankTooLow Settings::rank_too_low(Index view, Index rank) const {
  const bool kernel = views[view].kernel.has_value();
  const char* advice =
      rank == 0 ? "the view is constant"
      : view_names[view] == kLabels
          ? "classes allow one component fewer than their number, and floats one for each column"
      : kernel ? "ask for fewer pairs, or raise gamma if the kernel is nearly constant"
               : "ask for fewer pairs";
  const bool by_links = rank > 0 && view_count() > 2 && view_names[view] != kLabels;
  return {text("n_components=", n_components.value_or(1), " exceeds the rank: ",
               kernel ? "the centred kernel of " : "", views[view].label, " has rank ", rank,
               by_links ? ", and no two linked views both have more; " : "; ", advice),
          rank};
}

void Settings::require_unforced(Index a, Index b, const Indices& ranks, Index rows,
                                const char* counted) const {
  require(ranks[a] + ranks[b] < rows, "the ranks of ", views[a].label, " and ", views[b].label,
          " (", ranks[a], " and ", ranks[b], ") sum to more than n - 1 = ", rows - 1,
          ", where n counts ", counted, ". That forces correlations of 1 whatever the data; use ",
          is_multi() ? "" : "ORCCA with ", "a positive regularization, or more rows");
}

void Settings::require_unforced(const Indices& ranks, Index rows, const char* counted) const {
  for (const auto& [a, b, weight] : links.all()) {
    if (a == b || views[a].regularization != 0.0 || views[b].regularization != 0.0) continue;
    require_unforced(a, b, ranks, rows, counted);
  }
}

void Settings::require_several_rows(const SampleSize& size) const {
  require(size.rows > 1, is_multi() ? "the views" : "X and Y", " have ", size.rows,
          " sample(s), so their rank is 0; a fit needs more rows");
  require(size.total() > 1 + 1e-6, "nearly all of sample_weight lies on 1 sample, which has no ",
          "variance; a fit needs more rows");
}

}  // namespace orkcca::detail
