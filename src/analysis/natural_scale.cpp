#include "analysis/resampling.hpp"
#include "base/random.hpp"
#include "kernels/centering.hpp"
#include "models/kernel_problem.hpp"
#include "models/nystrom_model.hpp"
#include "orkcca/analysis.hpp"

namespace orkcca {

using namespace detail;

PerView<bool> choose_scale(const Data& x, const Data& y, const Options& options, const Run& run) {
  validate(options);
  require_paired(x, y);
  Workers workers(run);
  const Settings settings(options);
  const auto of = [&](const Data& data, int view) {
    if (settings.scale[view].has_value()) return *settings.scale[view];
    return settings.standardizes(view, Columns::of(data, kViewName[view], workers).deviation());
  };
  return {of(x, 0), of(y, 1)};
}

NaturalScale natural_scale(const Data& x, const Data& y, const Options& options, const Run& run) {
  BlasWorkers workers(run);
  require_usable(x, y, options, workers);
  require_several_rows(x.rows());
  const auto* kernel = std::get_if<OrkccaOptions>(&options);
  const Options unscaled_unless_set = changed(options, [](auto& chosen) {
    for (const int view : kViews) chosen.scale[view] = chosen.scale[view].value_or(false);
  });
  NaturalScale scale;
  for (const int view : kViews) {
    const Data& data = view == 0 ? x : y;
    const char* name = kViewName[view];
    const Columns columns = Columns::of(data, name, workers);
    require_variation(columns, name);
    if (!kernel) {
      Vector variances = columns.deviation().cwiseAbs2();
      if (Settings(options).scale[view] == true) variances.setOnes();
      std::sort(variances.begin(), variances.end(), std::greater<>());
      // One column in other units would carry a mean away.
      const Index varying = std::max<Index>((variances.array() > 0).count(), 1);
      scale.variance[view] = variances[varying / 2];
      scale.least_variance[view] = variances[varying - 1];
      continue;
    }
    const ViewKernel resolved = resolve_kernel(data, view, columns, unscaled_unless_set, workers);
    scale.gamma[view] = resolved.spec.gamma;
    // The trace of K / n, or of K^2 / n, from a few hundred rows.
    Indices some = Random(0).permutation(x.rows());
    some.resize(std::min<Index>(x.rows(), 400));
    const TrainingKernel among(
        resolved, read_all(select(x, y, options, some, some)[view], name, workers), name, workers);
    RowMatrix gram(among.size(), among.size());
    among.basis()->evaluate(among.prepared(), 0, gram, workers);
    const Vector means = gram.rowwise().mean();
    center_block(gram, means.data(), means.data(), means.mean());
    scale.variance[view] = kernel->penalty == Penalty::rkhs
                               ? gram.diagonal().mean()
                               : gram.cwiseAbs2().mean() * real(x.rows());
  }
  return scale;
}

}  // namespace orkcca
