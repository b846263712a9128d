#include <chrono>
#include <thread>

#include "bindings.hpp"

namespace orkcca::python {
namespace {

// Both are guarded by the GIL.
int running_calls = 0;
std::optional<std::thread::id> exiting_thread;

/// Calls stop within about a second. One that is stuck in a user's kernel must not block the exit.
constexpr std::chrono::seconds kLongestWait{30};

void stop_calls() {
  exiting_thread = std::this_thread::get_id();
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  while (running_calls > 0 && std::chrono::steady_clock::now() < deadline) {
    const py::gil_scoped_release released;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

}  // namespace

void CoreCall::check_exit() {
  if (!exiting_thread || exiting_thread == std::this_thread::get_id()) return;
  PyErr_SetNone(PyExc_SystemExit);
  throw py::error_already_set();
}

CoreCall::Counted::Counted() {
  check_exit();
  ++running_calls;
}

CoreCall::Counted::~Counted() { --running_calls; }

void bind_exit() {
  py::module_::import("atexit").attr("register")(py::cpp_function(&stop_calls));
#ifndef _WIN32
  // A forked child has none of the threads that made those calls.
  py::module_::import("os").attr("register_at_fork")(
      py::arg("after_in_child") = py::cpp_function([] { running_calls = 0; }));
#endif
}

}  // namespace orkcca::python
