#include "bindings.hpp"

namespace orkcca::python {
namespace {

using Indices = std::vector<Index>;

/// Rows as runs from a start to a stop, so that leaving one out takes no list of all the others.
using Runs = py::array_t<Index, py::array::c_style | py::array::forcecast>;

Indices expanded(const Runs& runs) {
  Indices rows;
  for (const Index* run = runs.data(); run < runs.data() + runs.size(); run += 2) {
    for (Index row = run[0]; row < run[1]; ++row) rows.push_back(row);
  }
  return rows;
}

using Splits = std::vector<std::pair<Runs, Runs>>;

Search make_search(const std::vector<PerView<double>>& regularizations,
                   const std::vector<PerView<std::optional<double>>>& gammas,
                   const std::vector<PerView<double>>& keeps, const Splits& splits) {
  Search search{{regularizations, gammas, keeps}, {}};
  for (const auto& [train, test] : splits)
    search.folds.push_back({expanded(train), expanded(test)});
  return search;
}

/// The scores, their number of pairs and, for keeps, the position of the one that is chosen.
std::tuple<Table, Index, std::optional<Index>> cross_validate_runs(
    const Dataset& data, const Options& options,
    const std::vector<PerView<double>>& regularizations, const Splits& splits, const Run& run) {
  const auto fold = [&](Index i) {
    return Fold{expanded(splits[i].first), expanded(splits[i].second)};
  };
  const Scores scores =
      cross_validate(data, options, regularizations, static_cast<Index>(splits.size()), fold, run);
  if (!std::holds_alternative<SparseCcaOptions>(options)) return {scores, scores.n_components, {}};
  return {scores, scores.n_components, fewest_within_error(data, regularizations, scores)};
}

std::vector<std::vector<double>> rows_of(const std::vector<FTest>& tests) {
  std::vector<std::vector<double>> rows;
  for (const FTest& test : tests) rows.push_back({test.value, test.f, test.df1, test.df2, test.p});
  return rows;
}

using Stack = std::tuple<py::array, std::vector<std::string>, std::vector<double>>;

RowMatrix correlations_of_stacks(const Stack& x, const Stack& y, const Indices& in_x,
                                 const Indices& in_y, const Run& run) {
  const auto views = [](const Stack& stack, const char* name) {
    return views_of(std::get<0>(stack), name, std::get<1>(stack), std::get<2>(stack));
  };
  const std::vector<Data> xs = views(x, "X"), ys = views(y, "Y");
  std::vector<PerView<Index>> problems;
  for (std::size_t i = 0; i < in_x.size(); ++i) problems.emplace_back(in_x[i], in_y.at(i));
  const CoreCall call;
  return canonical_correlations(xs, ys, problems, run);
}

}  // namespace

void bind_functions(py::module_& module) {
  module.def("rbf_gram", &rbf_gram, WithoutGil());
  module.def("center_gram", &center_gram, WithoutGil());
  module.def(
      "generalized_eigh",
      [](const Data& a, const Data& b, std::optional<Index> k, const Run& run) {
        Eigenpairs pairs = generalized_eigh(a, b, k, run);
        return std::pair(std::move(pairs.values), std::move(pairs.vectors));
      },
      WithoutGil());
  module.def("canonical_correlations", &correlations_of_stacks);
  module.def("config", [] {
    const Config c = config();
    return std::tuple(c.version, c.eigen, c.instruction_sets, c.threads);
  });

  py::class_<ViewStructure>(module, "ViewStructure")
      .def_readonly("view", &ViewStructure::view)
      .def_readonly("loadings", &ViewStructure::loadings)
      .def_readonly("correlations", &ViewStructure::correlations)
      .def_readonly("variance", &ViewStructure::variance);
  module.def("structure", py::overload_cast<const Model&>(&structure));
  module.def("structure", py::overload_cast<const Model&, const Dataset&, const Run&>(&structure),
             WithoutGil());
  module.def("classical_tests", [](const Model& model) {
    const ClassicalTests tests = classical_tests(model);
    return std::pair(rows_of({tests.wilks, tests.pillai, tests.hotelling_lawley, tests.roy}),
                     rows_of(tests.sequential));
  });

  module.def("cross_validate", &cross_validate_runs, WithoutGil());
  module.def("choose_scale",
             py::overload_cast<const Dataset&, const Options&, const Run&>(&choose_scale),
             WithoutGil());
  module.def("serial_span", py::overload_cast<const Dataset&, const Run&>(&serial_span),
             WithoutGil());
  module.def(
      "default_grid",
      [](const Dataset& data, const Options& options, const Run& run) {
        const SearchGrid grid = default_grid(data, options, run);
        return std::tuple(grid.regularizations, grid.gammas, grid.keeps);
      },
      WithoutGil());
  py::class_<Search>(module, "Search").def(py::init(&make_search));
  module.def(
      "permutation_test",
      [](const Dataset& data, const Options& options, const std::optional<Search>& search,
         const Indices& blocks, Index count, Exchange exchange, const std::optional<Runs>& table,
         std::uint64_t seed, const Run& run) {
        PermutationOptions test{count, {}, blocks, exchange, seed, {}, search};
        for (Index i = 0; table && i < table->shape(0); ++i) {
          const Index* row = table->data() + i * table->shape(1);
          test.permutations.emplace_back(row, row + table->shape(1));
        }
        const PermutationResult r = permutation_test(data, options, test, run);
        return std::tuple(r.pvalues, r.correlations, r.statistics, r.null_distribution, r.exchange);
      },
      WithoutGil());
  module.def("completed_by_confounds", &completed_by_confounds, WithoutGil());
  module.def(
      "bootstrap",
      [](const Dataset& data, const Options& options, const std::optional<Search>& search,
         const Indices& blocks, Index count, std::uint64_t seed, double level, const Run& run) {
        const auto r = bootstrap(data, options, {count, blocks, seed, level, search}, run);
        return std::tuple(r.model, r.lower, r.upper, r.standard_errors, r.ratios,
                          r.selection_frequency, r.out_of_bag_correlations, r.block_length);
      },
      WithoutGil());
}

}  // namespace orkcca::python
