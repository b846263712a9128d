#pragma once

#include <pybind11/eigen.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "orkcca/orkcca.hpp"

namespace orkcca::python {

namespace py = pybind11;

/// Releases the GIL for a call into the core. Python kills a thread that asks for the GIL after it
/// has begun to shut down, which would abort the process, so its exit first stops these calls.
class CoreCall {
 public:
  /// Raises SystemExit in a thread that Python's exit is waiting for. Needs the GIL.
  static void check_exit();

 private:
  struct Counted {
    Counted();
    ~Counted();
  };
  Counted counted_;  ///< Until the GIL is back.
  py::gil_scoped_release released_;
};

using WithoutGil = py::call_guard<CoreCall>;

/// The tables in an array's last two axes, with their columns' names and precisions if not empty.
std::vector<Data> views_of(const py::array& array, const std::string& name,
                           const std::vector<std::string>& columns,
                           const std::vector<double>& epsilons);

void bind_exit();
void bind_inputs(py::module_& module);
void bind_models(py::module_& module);
void bind_functions(py::module_& module);

/// Between a Python callable, or None, and the core's form of it.
KernelFunction to_kernel_function(const py::object& callable);
py::object to_callable(const KernelFunction& function);

}  // namespace orkcca::python

namespace pybind11::detail {

/// A PerView is an (x, y) tuple.
template <class T>
struct type_caster<orkcca::PerView<T>> {
  PYBIND11_TYPE_CASTER(orkcca::PerView<T>, const_name("tuple"));

  bool load(handle source, bool) {
    const auto [x, y] = source.cast<std::pair<T, T>>();
    value = {x, y};
    return true;
  }
  static handle cast(const orkcca::PerView<T>& pair, return_value_policy, handle) {
    return pybind11::make_tuple<return_value_policy::copy>(pair.x, pair.y).release();
  }
};

/// A Table is an array.
template <>
struct type_caster<orkcca::Table> {
  PYBIND11_TYPE_CASTER(orkcca::Table, const_name("numpy.ndarray"));

  static handle cast(const orkcca::Table& table, return_value_policy, handle) {
    return array_t<double, array::f_style>({table.rows, table.cols}, table.values.data()).release();
  }
};

}  // namespace pybind11::detail
