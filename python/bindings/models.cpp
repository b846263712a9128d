#include "bindings.hpp"

namespace orkcca::python {
namespace {

/// Pickles as the core's bytes, and beside them any callable kernels.
template <class T, class Encode, class Decode>
auto pickled_with_kernels(Encode encode, Decode decode) {
  return py::pickle(
      [encode](const T& value) {
        const Options options = value.options();
        const auto* kernel = std::get_if<OrkccaOptions>(&options);
        const PerView<Kernel> kernels = kernel ? kernel->kernel : PerView<Kernel>();
        return py::tuple(py::make_tuple(py::bytes(std::invoke(encode, value)),
                                        to_callable(kernels.x.function),
                                        to_callable(kernels.y.function)));
      },
      [decode](const py::tuple& state) {
        return decode(state[0].cast<std::string_view>(),
                      {to_kernel_function(state[1]), to_kernel_function(state[2])});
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

void bind_models(py::module_& module) {
  py::class_<Model>(module, "Model")
      .def("transform", &Model::transform, WithoutGil())
      .def("transform_y", &Model::transform_y, WithoutGil())
      .def("predict", &Model::predict, WithoutGil())
      .def("predict_x", &Model::predict_x, WithoutGil())
      .def("score", &Model::score, WithoutGil())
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
#define ORKCCA_PROPERTY(name) .def_property_readonly(#name, &Model::name)
#define ORKCCA_ARRAY(name) \
  .def_property_readonly(#name, [](const Model& model) { return model.name().eval(); })
      // clang-format off
      ORKCCA_PROPERTY(n_components) ORKCCA_PROPERTY(n_samples) ORKCCA_PROPERTY(ranks)
      ORKCCA_PROPERTY(solver) ORKCCA_PROPERTY(is_loose) ORKCCA_PROPERTY(overfit_warning)
      ORKCCA_PROPERTY(regularization) ORKCCA_PROPERTY(scale)
      ORKCCA_PROPERTY(gamma) ORKCCA_PROPERTY(kernel_left_out)
      ORKCCA_PROPERTY(x_names) ORKCCA_PROPERTY(y_names)
      ORKCCA_ARRAY(correlations) ORKCCA_ARRAY(eigenvalues) ORKCCA_ARRAY(all_correlations)
      ORKCCA_ARRAY(x_mean) ORKCCA_ARRAY(y_mean)
      ORKCCA_ARRAY(x_std) ORKCCA_ARRAY(y_std)
      ORKCCA_ARRAY(x_variate_std) ORKCCA_ARRAY(y_variate_std)
      ORKCCA_ARRAY(x_loadings) ORKCCA_ARRAY(y_loadings)
      ORKCCA_ARRAY(x_cross_loadings) ORKCCA_ARRAY(y_cross_loadings)
      ORKCCA_ARRAY(x_weights) ORKCCA_ARRAY(y_weights)
      // clang-format on
      .def(pickled_with_kernels<Model>(&detail::to_bytes, &detail::model_from_bytes));
  module.def("fit", &fit, WithoutGil());
  module.def("load", py::overload_cast<const std::filesystem::path&>(&load), WithoutGil());

  py::class_<Summary>(module, "Summary")
      .def(py::init([](const Data& x, const Data& y, const Run& run) {
        const CoreCall call;
        return Summary(x, y, run);
      }))
      .def(
          "merged",
          [](Summary both, const Summary& other, const Run& run) {
            both.merge(other, run);
            return both;
          },
          WithoutGil())
      .def("fit", &Summary::fit, WithoutGil())
      .def("without_rows", &Summary::without_rows, WithoutGil())
      .def(pickled<Summary>());
  py::class_<Tally>(module, "Tally")
      .def("merged", &Tally::merged, WithoutGil())
      .def(pickled<Tally>());
  py::class_<LandmarkFit>(module, "LandmarkFit")
      .def(py::init<const OrkccaOptions&>())
      .def("scan", &LandmarkFit::scan, WithoutGil())
      .def("next", &LandmarkFit::next, WithoutGil())
      .def("done", &LandmarkFit::done)
      .def("model", &LandmarkFit::model)
      .def(pickled_with_kernels<LandmarkFit>(&LandmarkFit::to_bytes, &LandmarkFit::from_bytes));
  for (const char* name : {"Model", "Summary", "Tally", "LandmarkFit"}) {
    const py::object type = module.attr(name);
    type.attr("__reduce__") = py::cpp_function(&reduce, py::is_method(type));
  }
}

}  // namespace orkcca::python
