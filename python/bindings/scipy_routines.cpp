// The extension carries no BLAS: it borrows the one that SciPy has loaded.
#include "bindings.hpp"
#include "linalg/routines.hpp"

namespace orkcca {
namespace {
detail::backend::Routines borrowed;
}

const detail::backend::Routines& detail::backend::routines() { return borrowed; }

void python::bind_scipy_routines(py::module_& module) {
  using namespace detail::backend;
  py::dict exported;
  for (const char* name : {"scipy.linalg.cython_blas", "scipy.linalg.cython_lapack"}) {
    exported.attr("update")(py::module_::import(name).attr("__pyx_capi__"));
  }
  if (std::string(exported["dgemm"].cast<py::capsule>().name()).find(" int *") ==
      std::string::npos) {
    throw py::import_error("orkcca needs a SciPy whose Cython BLAS takes 32-bit sizes");
  }
  borrowed.name = "SciPy's";
#define ORKCCA_BORROW(Type, routine) \
  borrowed.routine = reinterpret_cast<Type*>(exported[#routine].cast<py::capsule>().get_pointer());
  ORKCCA_ROUTINES(ORKCCA_BORROW)

  module.def("control_blas", [](std::uintptr_t get_threads, std::uintptr_t set_threads) {
    borrowed.get_threads = reinterpret_cast<int (*)()>(get_threads);
    borrowed.set_threads = reinterpret_cast<void (*)(int)>(set_threads);
  });
  module.def("blas_threads", &threads_when_not_held);
}

}  // namespace orkcca
