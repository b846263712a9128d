#include "bindings.hpp"

namespace {

void translate(std::exception_ptr thrown) {
  namespace py = pybind11;
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const orkcca::TooLarge& error) {
    py::set_error(PyExc_MemoryError, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    const auto cause = error.code().default_error_condition();
    py::set_error(PyExc_OSError,
                  py::make_tuple(cause.value(), cause.message(), py::str(py::cast(error.path1()))));
  }
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  using namespace orkcca::python;
  py::register_local_exception_translator(translate);
  bind_exit();
  bind_inputs(module);
  bind_models(module);
  bind_functions(module);
}
