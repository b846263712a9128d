#include <numeric>

#include "base/overrides.hpp"
#include "bindings.hpp"

namespace orkcca::python {
namespace {

/// The tables in an array's last two axes, in C order. Those of a stack are called name[index].
template <class Scalar, class... Others>
std::vector<Data> tables_of(const py::array& array, const std::string& name) {
  const Index axes = array.ndim() - 2;
  if (axes < 0 || !array.dtype().equal(py::dtype::of<Scalar>())) {
    if constexpr (sizeof...(Others) > 0) return tables_of<Others...>(array, name);
    throw py::type_error("expected tables of real numbers in native byte order");
  }
  std::vector<Data> tables;
  const Index count =
      std::accumulate(array.shape(), array.shape() + axes, Index{1}, std::multiplies<>());
  for (Index number = 0; number < count; ++number) {
    const char* first = static_cast<const char*>(array.data());
    std::string index;
    for (Index axis = axes - 1, rest = number; axis >= 0; rest /= array.shape(axis--)) {
      const Index at = rest % array.shape(axis);
      first += at * array.strides(axis);
      index.insert(0, (axis > 0 ? ", " : "[") + std::to_string(at));
    }
    const Data table(reinterpret_cast<const Scalar*>(first), array.shape(axes),
                     array.shape(axes + 1), array.strides(axes), array.strides(axes + 1));
    tables.push_back(table.called(axes > 0 ? name + index + "]" : name));
  }
  return tables;
}

/// The core copies and calls this on its own threads, which do not hold the GIL.
struct PythonKernel {
  std::shared_ptr<py::object> callable;

  void operator()(const Data& a, const Data& b, double* out) const {
    const py::gil_scoped_acquire gil;
    const auto to_array = [](const Data& rows) {
      py::array_t<double> array({rows.rows(), rows.cols()});
      rows.read(0, rows.rows(), array.mutable_data(), rows.cols());
      return array;
    };
    const py::array_t<double, py::array::c_style> gram((*callable)(to_array(a), to_array(b)));
    if (gram.ndim() != 2 || gram.shape(0) != a.rows() || gram.shape(1) != b.rows()) {
      throw InvalidInput("a callable kernel must map blocks A and B to shape (len(A), len(B))");
    }
    std::copy_n(gram.data(), gram.size(), out);
  }
};

Run make_run(int threads, const py::object& show) {
  const auto on_progress = [show](const Progress& progress) {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    CoreCall::check_exit();
    if (!show.is_none()) show(progress.stage, progress.fraction, progress.seconds_left);
    return true;
  };
  return {threads, on_progress};
}

template <class Options>
py::class_<Options> bind_options(py::module_& module, const char* name) {
  py::class_<Options> options(module, name);
  options.def(py::init<>()).def_readwrite("n_components", &Options::n_components);
  if constexpr (std::is_same_v<Options, OrccaOptions> || std::is_same_v<Options, OrkccaOptions>) {
    options.def_readwrite("regularization", &Options::regularization)
        .def_readwrite("orthogonal", &Options::orthogonal)
        .def_readwrite("scale", &Options::scale)
        .def_readwrite("whiten", &Options::whiten);
  }
  return options;
}

}  // namespace

std::vector<Data> views_of(const py::array& array, const std::string& name,
                           const std::vector<std::string>& columns,
                           const std::vector<double>& epsilons) {
  using namespace std;
  vector<Data> views = tables_of<double, float, int64_t, int32_t, int16_t, int8_t, uint64_t,
                                 uint32_t, uint16_t, uint8_t>(array, name);
  for (Data& view : views) {
    if (!columns.empty()) view = view.named(columns);
    if (!epsilons.empty()) view = view.rounded_to(epsilons);
  }
  return views;
}

KernelFunction to_kernel_function(const py::object& callable) {
  if (callable.is_none()) return {};
  return PythonKernel{{new py::object(callable), [](py::object* held) {
                         const py::gil_scoped_acquire gil;
                         delete held;
                       }}};
}

py::object to_callable(const KernelFunction& function) {
  const auto* kernel = function.target<PythonKernel>();
  return kernel ? *kernel->callable : py::none();
}

void bind_inputs(py::module_& module) {
  using namespace std;
  py::class_<Data>(module, "Data")
      .def(py::init([](const py::array& array, vector<string> names, vector<double> epsilons,
                       optional<Index> first_row) {
             Data data = views_of(array, "", names, epsilons).at(0);
             return first_row ? data.starting_at(*first_row) : data;
           }),
           py::keep_alive<1, 2>())
      .def_property_readonly("rows", &Data::rows)
      .def_property_readonly("cols", &Data::cols)
      .def_property_readonly("names", &Data::names);
  py::class_<Dataset>(module, "Dataset")
      .def(py::init<vector<Data>, vector<string>>(), py::keep_alive<1, 2>())
      .def_property_readonly("rows", &Dataset::rows);
  module.def("view_label", &detail::view_label);
  module.def("check_view_names", &detail::check_view_names);
  module.def("positions", &detail::positions);
  py::class_<Run>(module, "Run").def(py::init(&make_run));
  module.def("exchange_overrides", [](string route, string instruction_set, optional<double> held) {
    auto earlier = exchange(detail::overrides_of_thread(), {route, instruction_set, held});
    return tuple(earlier.route, earlier.instruction_set, earlier.held_share);
  });

#define ORKCCA_VALUE(name) .value(#name, KernelType::name)
  py::enum_<KernelType>(module, "KernelType") ORKCCA_KERNELS(ORKCCA_VALUE);
#undef ORKCCA_VALUE
  py::enum_<Penalty>(module, "Penalty")
      .value("coefficients", Penalty::coefficients)
      .value("rkhs", Penalty::rkhs);
  py::enum_<Exchange>(module, "Exchange")
      .value("within", Exchange::within)
      .value("whole", Exchange::whole)
      .value("shift", Exchange::shift)
      .value("auto", Exchange::automatic);
  py::class_<Kernel>(module, "Kernel")
      .def(py::init([](KernelType type, optional<double> gamma, Index degree, double coef0,
                       const py::object& function) {
        return Kernel{type, gamma, degree, coef0, to_kernel_function(function)};
      }))
      .def_readonly("type", &Kernel::type)
      .def_readonly("gamma", &Kernel::gamma)
      .def_readonly("degree", &Kernel::degree)
      .def_readonly("coef0", &Kernel::coef0);

  bind_options<CcaOptions>(module, "CcaOptions");
  bind_options<OrccaOptions>(module, "OrccaOptions");
  bind_options<OrkccaOptions>(module, "OrkccaOptions")
      .def_readwrite("kernel", &OrkccaOptions::kernel)
      .def_readwrite("penalty", &OrkccaOptions::penalty)
      .def_readwrite("max_rank", &OrkccaOptions::max_rank)
      .def_readwrite("random_state", &OrkccaOptions::random_state);
  py::class_<ViewOptions>(module, "ViewOptions")
      .def(py::init<optional<Kernel>, optional<double>, Penalty, optional<bool>>())
      .def_readonly("kernel", &ViewOptions::kernel)
      .def_readonly("regularization", &ViewOptions::regularization)
      .def_readonly("penalty", &ViewOptions::penalty)
      .def_readonly("scale", &ViewOptions::scale);
  bind_options<MultiCcaOptions>(module, "MultiCcaOptions")
      .def_readwrite("views", &MultiCcaOptions::views)
      .def_readwrite("links", &MultiCcaOptions::links)
      .def_readwrite("max_rank", &MultiCcaOptions::max_rank)
      .def_readwrite("random_state", &MultiCcaOptions::random_state);
  module.def("validate", &validate);
}

}  // namespace orkcca::python
