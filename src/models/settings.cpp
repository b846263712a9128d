#include "models/settings.hpp"

#include "kernels/kernel.hpp"
#include "models/automatic.hpp"

namespace orkcca {
namespace detail {
namespace {

void validate_kernel(const OrkccaOptions& options, int view) {
  const Kernel& kernel = options.kernel[view];
  require(kernel.type >= KernelType::rbf && kernel.type <= KernelType::callable,
          "kernel must be one of the KernelType values");
  require(!kernel.gamma || (*kernel.gamma > 0 && std::isfinite(*kernel.gamma)),
          "gamma must be a positive finite number or \"median\"; got ", kernel.gamma.value_or(0));
  require(kernel.degree >= 1, "degree must be a positive integer; got ", kernel.degree);
  require(kernel.coef0 >= 0 && std::isfinite(kernel.coef0),
          "coef0 must be a finite number that is not negative; got ", kernel.coef0);
  require(kernel.type != KernelType::callable || kernel.function,
          "a callable kernel needs its function");
  if (kernel.type != KernelType::precomputed) return;
  require(options.scale[view] != true, "scale=True cannot be applied to a precomputed kernel");
  require(!options.max_rank, "max_rank needs the rows, not a precomputed kernel");
}

/// Whether standardising would change what an option means. A supplied kernel has its own units.
bool has_option_in_units(const Settings& settings, int view) {
  const Kernel* kernel = settings.kernel ? &settings.kernel->kernel[view] : nullptr;
  if (!kernel || kernel->type == KernelType::linear)
    return settings.regularization[view].has_value();
  return is_supplied(*kernel) || (has_width(*kernel) && kernel->gamma);
}

}  // namespace

Settings::Settings(const Options& options) {
  std::visit(
      [this](const auto& chosen) {
        n_components = chosen.n_components;
        if constexpr (std::is_same_v<decltype(chosen), const CcaOptions&>) {
          classical = whiten = true;
          scale = true;
        } else {
          regularization = chosen.regularization;
          orthogonal = chosen.orthogonal;
          scale = chosen.scale;
          whiten = chosen.whiten;
        }
      },
      options);
  kernel = std::get_if<OrkccaOptions>(&options);
  for (const int view : kViews) {
    if (!scale[view].has_value() && has_option_in_units(*this, view)) scale[view] = false;
  }
  if (!kernel) return;
  linear = kernel->penalty == Penalty::rkhs && kernel->kernel.x.type == KernelType::linear &&
           kernel->kernel.y.type == KernelType::linear;
  if (linear && !kernel->max_rank) kernel = nullptr;  // That route never squares the data.
}

bool Settings::is_automatic() const {
  for (const int view : kViews) {
    if (regularization[view] || has_option_in_units(*this, view)) return false;
  }
  return true;
}

bool Settings::standardizes(int view, const Vector& deviations) const {
  return scale[view].has_value() ? *scale[view] : has_mixed_units(deviations);
}

Index Settings::pairs_within(const PerView<Index>& ranks) const {
  const int lesser = ranks.y < ranks.x ? 1 : 0;
  const Index count = n_components.value_or(std::max<Index>(ranks[lesser], 1));
  if (count <= ranks[lesser]) return count;
  const char* advice = ranks[lesser] == 0 ? "the view is constant"
                       : kernel
                           ? "ask for fewer pairs, or raise gamma if the kernel is nearly constant"
                           : "ask for fewer pairs";
  throw RankTooLow(
      text("n_components=", count, " exceeds the rank: ", kernel ? "the centred kernel of " : "",
           kViewName[lesser], " has rank ", ranks[lesser], "; ", advice),
      ranks[lesser]);
}

void require_unforced(const PerView<Index>& ranks, Index rows, const char* counted) {
  require(ranks.x + ranks.y < rows, "the ranks of X and Y (", ranks.x, " and ", ranks.y,
          ") sum to more than n - 1 = ", rows - 1, ", where n counts ", counted,
          ". That forces correlations of 1 whatever the data; use ORCCA with a positive "
          "regularization, or more rows");
}

void validate_regularization(const Options& options, const Automatic<double>& regularization) {
  const bool kernel = std::holds_alternative<OrkccaOptions>(options);
  for (const int view : kViews) {
    const double value = regularization[view].value_or(1);
    require(value < 1e100 && (kernel ? value > 1e-100 : value >= 0), "regularization must be a ",
            kernel ? "positive number, from 1e-100" : "number from 0", " to 1e100; got ", value);
  }
}

void require_several_rows(Index rows) {
  require(rows > 1, "X and Y have ", rows, " sample(s), so their rank is 0; a fit needs more rows");
}

}  // namespace detail

void validate(const Options& options) {
  using namespace detail;
  const Settings settings(options);
  require(settings.n_components.value_or(1) >= 1, "n_components must be a positive integer; got ",
          settings.n_components.value_or(1));
  validate_regularization(options, settings.regularization);
  const auto* kernel = std::get_if<OrkccaOptions>(&options);
  if (!kernel) return;
  for (const int view : kViews) validate_kernel(*kernel, view);
  require(kernel->penalty == Penalty::coefficients || kernel->penalty == Penalty::rkhs,
          "penalty must be one of the Penalty values");
  require(!kernel->max_rank || *kernel->max_rank > kernel->n_components,
          "max_rank must be an integer above n_components=", kernel->n_components, "; got ",
          kernel->max_rank.value_or(0));
}

}  // namespace orkcca
