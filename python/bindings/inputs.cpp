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

/// For the core to copy and to let go of on its own threads, which do not hold the GIL.
std::shared_ptr<py::object> shared_object(const py::object& object) {
  return {new py::object(object), [](py::object* held) {
            const py::gil_scoped_acquire gil;
            delete held;
          }};
}

struct PythonKernel {
  std::shared_ptr<py::object> callable;

  void operator()(const Data& a, const Data& b, double* out) const {
    const py::gil_scoped_acquire gil;
    const auto copy = [](const Data& rows) {
      py::array_t<double> array({rows.rows(), rows.cols()});
      rows.read(0, rows.rows(), array.mutable_data(), rows.cols());
      return array;
    };
    const py::array_t<double, py::array::c_style> gram((*callable)(copy(a), copy(b)));
    if (gram.ndim() != 2 || gram.shape(0) != a.rows() || gram.shape(1) != b.rows()) {
      throw InvalidInput("a callable kernel must map blocks A and B to shape (len(A), len(B))");
    }
    std::copy_n(gram.data(), gram.size(), out);
  }
};

py::array_t<Index> to_array(const std::vector<Index>& rows) {
  return py::array_t<Index>(static_cast<Index>(rows.size()), rows.data());
}

/// Rows that keep their array alive.
Data dense_data(const py::array& array, const std::vector<std::string>& names,
                const std::vector<double>& epsilons) {
  const Data data = views_of(array, "", names, epsilons).at(0);
  const auto both =
      std::make_shared<std::pair<Data, std::shared_ptr<py::object>>>(data, shared_object(array));
  return data.with_source({both, &data.source()});
}

Dataset make_dataset(std::vector<Data> views, std::vector<std::string> names,
                     const std::optional<Data>& weights, const std::optional<Data>& confounds,
                     const std::optional<Data>& labels) {
  Dataset data(std::move(views), std::move(names));
  if (labels) data = data.with_labels(*labels);
  if (weights) data = data.with_weights(*weights);
  return confounds ? data.with_confounds(*confounds) : data;
}

Dataset with_preparation(const Dataset& data, const py::object& callable) {
  return data.with_preparation([prepare = shared_object(callable)](const std::vector<Index>& rows) {
    const py::gil_scoped_acquire gil;
    return (*prepare)(to_array(rows)).cast<std::vector<Data>>();
  });
}

template <class T>
using Flat = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::vector<T> copied(const Flat<T>& array) {
  return {array.data(), array.data() + array.size()};
}

Data sparse_data(Index cols, const Flat<Index>& starts, const Flat<std::int32_t>& columns,
                 const Flat<double>& values, double epsilon) {
  return Data(SparseRows{cols, copied(starts), copied(columns), copied(values)}, epsilon);
}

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
  return PythonKernel{shared_object(callable)};
}

py::object to_callable(const KernelFunction& function) {
  const auto* kernel = function.target<PythonKernel>();
  return kernel ? *kernel->callable : py::none();
}

void bind_inputs(py::module_& module) {
  using namespace std;
  py::class_<Data>(module, "Data")
      .def(py::init(&dense_data))
      .def_static("sparse", &sparse_data)
      .def("called", &Data::called)
      .def("named", &Data::named)
      .def("starting_at", &Data::starting_at)
      .def("with_levels", &Data::with_levels)
      .def_property_readonly("rows", &Data::rows)
      .def_property_readonly("cols", &Data::cols)
      .def_property_readonly("names", &Data::names);
  py::class_<Dataset>(module, "Dataset")
      .def(py::init(&make_dataset))
      .def("__getitem__",
           [](const Dataset& data, Index view) {
             if (view < 0 || view >= data.size()) throw py::index_error();
             return data[view];
           })
      .def("with_preparation", &with_preparation)
      .def_property_readonly("counted_rows",
                             [](const Dataset& data) { return to_array(data.counted_rows()); })
      .def_property_readonly("rows", &Dataset::rows);
  module.attr("LABELS") = kLabels;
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
      .value("auto", Exchange::automatic)
      .value("given", Exchange::given);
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
  bind_options<SparseCcaOptions>(module, "SparseCcaOptions")
      .def_readwrite("keep", &SparseCcaOptions::keep)
      .def_readwrite("nonnegative", &SparseCcaOptions::nonnegative)
      .def_readwrite("scale", &SparseCcaOptions::scale)
      .def_readwrite("max_iter", &SparseCcaOptions::max_iter);
  py::class_<ViewOptions>(module, "ViewOptions")
      .def(
          py::init<optional<Kernel>, optional<double>, Penalty, optional<bool>, optional<double>>())
      .def_readonly("kernel", &ViewOptions::kernel)
      .def_readonly("regularization", &ViewOptions::regularization)
      .def_readonly("penalty", &ViewOptions::penalty)
      .def_readonly("scale", &ViewOptions::scale)
      .def_readonly("keep", &ViewOptions::keep);
  bind_options<MultiCcaOptions>(module, "MultiCcaOptions")
      .def_readwrite("views", &MultiCcaOptions::views)
      .def_readwrite("links", &MultiCcaOptions::links)
      .def_readwrite("max_rank", &MultiCcaOptions::max_rank)
      .def_readwrite("random_state", &MultiCcaOptions::random_state)
      .def_readwrite("max_iter", &MultiCcaOptions::max_iter);
  module.def("validate", &validate);
}

}  // namespace orkcca::python
