#pragma once

#include <string>

#include "orkcca/export.hpp"

namespace orkcca::detail {

/// Overrides what the library would choose, so that tests and benchmarks reach every path.
struct Overrides {
  std::string route;
  std::string instruction_set;
};

/// Those of the calls that this thread makes.
ORKCCA_API Overrides& overrides_of_thread();

}  // namespace orkcca::detail
