#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "orkcca/export.hpp"

namespace orkcca {

struct Progress {
  std::string_view stage;  ///< What is being done; names the route once one is chosen.
  double fraction;         ///< Estimated share of the stage that is done.
  /// An estimate for the stage and the work that is known to follow it, once there is one.
  std::optional<double> seconds_left = {};
};

/// How one call runs. The thread count never changes a result.
struct Run {
  /// 0 means OMP_NUM_THREADS if that is set, else every core that the process may use.
  int threads = 0;
  /// Called on the calling thread at each stage and about 20 times a second. Return false to stop
  /// the call, which then throws Cancelled.
  std::function<bool(const Progress&)> on_progress = {};
};

struct Config {
  std::string version;
  std::string eigen;
  std::string blas;                           ///< "none": the library calls no BLAS.
  std::vector<std::string> instruction_sets;  ///< Those this processor has; the first is in use.
  int threads;                                ///< What Run::threads = 0 stands for.
};

ORKCCA_API Config config();

}  // namespace orkcca
