#include "bindings.hpp"

namespace orkcca::python {
namespace {

using Indices = std::vector<Index>;

Table cross_validate_folds(const Data& x, const Data& y, const Options& options,
                           const std::vector<PerView<double>>& regularizations,
                           const std::vector<std::pair<Indices, Indices>>& splits, const Run& run) {
  std::vector<Fold> folds;
  for (const auto& [train, test] : splits) folds.push_back({train, test});
  return cross_validate(x, y, options, regularizations, folds, run);
}

}  // namespace

void bind_functions(py::module_& module) {
  module.def("rbf_gram", &rbf_gram, WithoutGil());
  module.def("center_gram", &center_gram, WithoutGil());
  module.def("correlate", &correlate, WithoutGil());
  module.def(
      "generalized_eigh",
      [](const Data& a, const Data& b, std::optional<Index> k, const Run& run) {
        Eigenpairs pairs = generalized_eigh(a, b, k, run);
        return std::pair(std::move(pairs.values), std::move(pairs.vectors));
      },
      WithoutGil());
  module.def("config", [] {
    const Config c = config();
    return std::tuple(c.version, c.eigen, c.instruction_sets, c.threads);
  });

  module.def("cross_validate", &cross_validate_folds, WithoutGil());
  module.def(
      "natural_scale",
      [](const Data& x, const Data& y, const Options& options, const Run& run) {
        const NaturalScale scale = natural_scale(x, y, options, run);
        return std::pair(scale.variance, scale.gamma);
      },
      WithoutGil());
  module.def(
      "permutation_test",
      [](const Data& x, const Data& y, const Options& options, Index count,
         const std::optional<Data>& confounds, const Indices& blocks, bool whole,
         std::uint64_t seed, const Run& run) {
        const Exchange exchange = whole ? Exchange::whole : Exchange::within;
        const PermutationResult r =
            permutation_test(x, y, options, {count, confounds, blocks, exchange, seed}, run);
        return std::tuple(r.pvalues, r.correlations, r.statistics, r.null_distribution);
      },
      WithoutGil());
  module.def(
      "bootstrap",
      [](const Data& x, const Data& y, const Options& options, Index count, const Indices& blocks,
         std::uint64_t seed, const Run& run) {
        const BootstrapResult r = bootstrap(x, y, options, {count, blocks, seed}, run);
        return std::tuple(r.model, r.loadings, r.out_of_bag_correlations);
      },
      WithoutGil());
}

}  // namespace orkcca::python
