#include "bindings.hpp"

namespace orkcca::python {
namespace {

using Functions = std::vector<KernelFunction>;

/// Pickles as the core's bytes, and after them each view's callable kernel or None.
template <class T>
auto pickled_with_kernels(std::string (*encode)(const T&), Functions (*functions)(const T&),
                          T (*decode)(std::string_view, const Functions&)) {
  return py::pickle(
      [=](const T& value) {
        py::list state;
        state.append(py::bytes(encode(value)));
        for (const KernelFunction& function : functions(value)) state.append(to_callable(function));
        return py::tuple(state);
      },
      [=](const py::tuple& state) {
        Functions given;
        for (std::size_t i = 1; i < state.size(); ++i)
          given.push_back(to_kernel_function(state[i]));
        return decode(state[0].cast<std::string_view>(), given);
      });
}

template <class T>
auto pickled() {
  return py::pickle([](const T& value) { return py::bytes(value.to_bytes()); },
                    [](const py::bytes& state) { return T::from_bytes(state); });
}

/// Without this, protocols 0 and 1 would build the object through pybind11's base, and abort.
py::tuple reduce(const py::object& value) {
  return py::make_tuple(py::module_::import("copyreg").attr("__newobj__"),
                        py::make_tuple(py::type::of(value)), value.attr("__getstate__")());
}

}  // namespace

#define ORKCCA_PROPERTY(name) .def_property_readonly(#name, &Bound::name)
#define ORKCCA_ARRAY(name) \
  .def_property_readonly(#name, [](const Bound& model) { return model.name().eval(); })

static void bind_view_model(py::module_& module) {
  using Bound = ViewModel;
  py::class_<ViewModel>(module, "ViewModel")
      // clang-format off
      ORKCCA_PROPERTY(column_names) ORKCCA_PROPERTY(regularization) ORKCCA_PROPERTY(scale)
      ORKCCA_PROPERTY(gamma) ORKCCA_PROPERTY(kernel_left_out)
      ORKCCA_PROPERTY(confound_coefficients) ORKCCA_PROPERTY(selected)
      ORKCCA_ARRAY(mean) ORKCCA_ARRAY(std) ORKCCA_ARRAY(variate_std)
      ORKCCA_ARRAY(loadings) ORKCCA_ARRAY(correlations)
                  // clang-format on
                  .def_property_readonly("weights", [](const ViewModel& view) {
                    return view.has_weights() ? std::optional(view.weights().eval()) : std::nullopt;
                  });
}

static void bind_candidates(py::module_& module) {
  py::class_<Candidates>(module, "Candidates")
      .def(py::init([](const Data& vectors, const Run& run) {
        const CoreCall call;
        return Candidates(vectors, run);
      }))
      .def("nearest",
           [](const Candidates& candidates, const Data& queries, Index k, const Run& run) {
             const Matches found = (CoreCall(), candidates.nearest(queries, k, run));
             const std::vector<Index> shape{queries.rows(), k};
             return std::pair(py::array_t<Index>(shape, found.indices.data()),
                              py::array_t<double>(shape, found.similarities.data()));
           })
      .def_property_readonly(
          "vectors",
          [](const Candidates& own) -> Eigen::Map<const RowMatrix> { return own.vectors(); })
      .def(
          py::pickle([](const Candidates& own) { return py::make_tuple(RowMatrix(own.vectors())); },
                     [](const py::tuple& state) {
                       return Candidates(views_of(state[0].cast<py::array>(), "", {}, {}).at(0));
                     }));
}

void bind_models(py::module_& module) {
  bind_view_model(module);
  py::enum_<detail::Mapping>(module, "Mapping")
      .value("transform", detail::Mapping::transform)
      .value("predict", detail::Mapping::predict)
      .value("inverse", detail::Mapping::inverse);
  using Bound = Model;
  py::class_<Model>(module, "Model")
      .def(
          "apply",
          [](const Model& model, Index view, detail::Mapping mapping, const Data& rows,
             const std::optional<Data>& confounds, const Run& run) {
            return detail::apply(model.fitted(), view, mapping, rows, confounds, run);
          },
          WithoutGil())
      .def("score", py::overload_cast<const Dataset&, const Run&>(&Model::score, py::const_),
           WithoutGil())
      .def_property_readonly(
          "intercept",
          [](const Model& model) { return Eigen::VectorXd(model.intercept().matrix()); })
      .def("coefficients", &Model::coefficients, WithoutGil())
      .def("retrieval_weights", &retrieval_weights)
      .def("correlations_on", &Model::correlations_on, WithoutGil())
      .def("score_variates", &detail::score_variates, WithoutGil())
      .def_property_readonly("views",
                             [](const Model& model) {
                               std::vector<ViewModel> views;
                               for (Index i = 0; i < model.n_views(); ++i)
                                 views.push_back(model.view(i));
                               return views;
                             })
      .def("save", py::overload_cast<const std::filesystem::path&>(&Model::save, py::const_),
           WithoutGil())
      .def("was_fitted_on", &Model::was_fitted_on, WithoutGil())
      .def("with_containers",
           [](const Model& model, bool flat_y, bool numbered_columns) {
             return detail::with_containers(model, {flat_y, numbered_columns});
           })
      .def_property_readonly("flat_y",
                             [](const Model& model) { return detail::containers_of(model).flat_y; })
      .def_property_readonly(
          "numbered_columns",
          [](const Model& model) { return detail::containers_of(model).numbered_columns; })
      .def_property_readonly("options", [](const Model& model) { return model.options(); })
      // clang-format off
      ORKCCA_PROPERTY(n_components) ORKCCA_PROPERTY(n_samples) ORKCCA_PROPERTY(view_names)
      ORKCCA_PROPERTY(solver) ORKCCA_PROPERTY(is_loose) ORKCCA_PROPERTY(overfit_warning)
      ORKCCA_PROPERTY(has_labels) ORKCCA_PROPERTY(n_iterations) ORKCCA_PROPERTY(convergence_warning)
      ORKCCA_ARRAY(correlations) ORKCCA_ARRAY(eigenvalues)
      ORKCCA_PROPERTY(ranks) ORKCCA_PROPERTY(regularization) ORKCCA_PROPERTY(scale)
      ORKCCA_PROPERTY(gamma) ORKCCA_PROPERTY(kernel_left_out) ORKCCA_PROPERTY(x_names)
      ORKCCA_PROPERTY(total_weight) ORKCCA_PROPERTY(confound_names) ORKCCA_ARRAY(confound_means)
      ORKCCA_ARRAY(x_mean) ORKCCA_ARRAY(y_mean)
      ORKCCA_ARRAY(x_loadings) ORKCCA_ARRAY(y_loadings)
      ORKCCA_ARRAY(x_weights) ORKCCA_ARRAY(y_weights)
      // clang-format on
      .def(pickled_with_kernels<Model>(&detail::to_bytes, &detail::kernel_functions,
                                       &detail::model_from_bytes));
  module.def("fit", py::overload_cast<const Dataset&, const Options&, const Run&>(&fit),
             WithoutGil());
  module.def("load", py::overload_cast<const std::filesystem::path&>(&load), WithoutGil());

  py::class_<Summary>(module, "Summary")
      .def(py::init([](const Dataset& data, const Run& run) {
        const CoreCall call;
        return Summary(data, run);
      }))
      .def_property_readonly("view_names", &Summary::view_names)
      .def(
          "merged",
          [](Summary both, const Summary& other, const Run& run) {
            both.merge(other, run);
            return both;
          },
          WithoutGil())
      .def_static("with_fit", &Summary::with_fit, WithoutGil())
      .def("fit", &Summary::fit, WithoutGil())
      .def("without_rows", &Summary::without_rows, WithoutGil())
      .def(pickled<Summary>());
  py::class_<Tally>(module, "Tally")
      .def("merged", &Tally::merged, WithoutGil())
      .def(pickled<Tally>());
  py::class_<LandmarkFit>(module, "LandmarkFit")
      .def(py::init<const OrkccaOptions&>())
      .def("scan", py::overload_cast<const Dataset&, const Run&>(&LandmarkFit::scan, py::const_),
           WithoutGil())
      .def("next", &LandmarkFit::next, WithoutGil())
      .def("done", &LandmarkFit::done)
      .def("model", &LandmarkFit::model)
      .def(pickled_with_kernels<LandmarkFit>(
          [](const LandmarkFit& plan) { return plan.to_bytes(); },
          [](const LandmarkFit& plan) {
            return Functions{plan.options().kernel.x.function, plan.options().kernel.y.function};
          },
          [](std::string_view bytes, const Functions& kernels) {
            return LandmarkFit::from_bytes(bytes, {kernels.at(0), kernels.at(1)});
          }));
  bind_candidates(module);
  for (const char* name : {"Model", "Summary", "Tally", "LandmarkFit", "Candidates"}) {
    const py::object type = module.attr(name);
    type.attr("__reduce__") = py::cpp_function(&reduce, py::is_method(type));
  }
}

}  // namespace orkcca::python
