// The extension carries no BLAS: it borrows the one that SciPy has loaded.
#include "bindings.hpp"
#include "linalg/routines.hpp"

namespace orkcca {
namespace {
detail::backend::Routines borrowed;
}

const detail::backend::Routines& detail::backend::routines() { return borrowed; }

void python::load_scipy_routines() {
  using namespace detail::backend;
  py::dict exported;
  for (const char* name : {"scipy.linalg.cython_blas", "scipy.linalg.cython_lapack"}) {
    exported.attr("update")(py::module_::import(name).attr("__pyx_capi__"));
  }
  if (std::string(exported["dgemm"].cast<py::capsule>().name()).find(" int *") == std::string::npos) {
    throw py::import_error("orkcca needs a SciPy whose Cython BLAS takes 32-bit sizes");
  }
  borrowed.name = "SciPy's";
#define ORKCCA_BORROW(Type, routine) \
  borrowed.routine = reinterpret_cast<Type*>(exported[#routine].cast<py::capsule>().get_pointer());
  ORKCCA_ROUTINES(ORKCCA_BORROW)
}

}  // namespace orkcca
