#pragma once

#include <optional>
#include <string>

#include "orkcca/export.hpp"

namespace orkcca::detail {

/// Overrides what the library would choose, so that tests and benchmarks reach every path.
struct Overrides {
  std::string route;
  std::string instruction_set;
  /// The share of each Gram matrix's tiles to hold. If set, a matrix of any size may be rounded.
  std::optional<double> held_share = {};
};

/// Those of the calls that this thread makes.
ORKCCA_API Overrides& overrides_of_thread();

}  // namespace orkcca::detail
