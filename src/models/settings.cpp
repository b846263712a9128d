#include "models/settings.hpp"

#include "base/check.hpp"

namespace orkcca {
namespace detail {
namespace {

void validate_kernel(const Kernel& kernel, const OrkccaOptions& options) {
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
  require(!options.scale, "scale=True cannot be applied to a precomputed kernel");
  require(!options.max_rank, "max_rank needs the rows, not a precomputed kernel");
}

}  // namespace

Settings::Settings(const Options& options) {
  std::visit(
      [this](const auto& chosen) {
        n_components = chosen.n_components;
        if constexpr (std::is_same_v<decltype(chosen), const CcaOptions&>) {
          classical = scale = whiten = true;
        } else {
          regularization = chosen.regularization;
          orthogonal = chosen.orthogonal;
          scale = chosen.scale;
          whiten = chosen.whiten;
        }
      },
      options);
  kernel = std::get_if<OrkccaOptions>(&options);
  // That is ORCCA, which never squares the data.
  if (kernel && kernel->penalty == Penalty::rkhs && !kernel->max_rank &&
      kernel->kernel.x.type == KernelType::linear && kernel->kernel.y.type == KernelType::linear) {
    kernel = nullptr;
  }
}

Index Settings::pairs_within(const PerView<Index>& ranks) const {
  const int lesser = ranks.y < ranks.x ? 1 : 0;
  const Index count = n_components.value_or(std::max<Index>(ranks[lesser], 1));
  if (count <= ranks[lesser]) return count;
  const char* advice = ranks[lesser] == 0 ? "the view is constant"
                       : kernel
                           ? "ask for fewer pairs, or raise gamma if the kernel is nearly constant"
                           : "ask for fewer pairs";
  throw InvalidInput(text("n_components=", count,
                          " exceeds the rank: ", kernel ? "the centred kernel of " : "",
                          kViewName[lesser], " has rank ", ranks[lesser], "; ", advice));
}

void validate_regularization(const Options& options, const PerView<double>& regularization) {
  const bool kernel = std::holds_alternative<OrkccaOptions>(options);
  for (const int view : kViews) {
    const double value = regularization[view];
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
  for (const int view : kViews) validate_kernel(kernel->kernel[view], *kernel);
  require(kernel->penalty == Penalty::coefficients || kernel->penalty == Penalty::rkhs,
          "penalty must be one of the Penalty values");
  require(!kernel->max_rank || *kernel->max_rank > kernel->n_components,
          "max_rank must be an integer above n_components=", kernel->n_components, "; got ",
          kernel->max_rank.value_or(0));
}

}  // namespace orkcca
