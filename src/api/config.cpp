#include <Eigen/Core>

#include "base/check.hpp"
#include "base/cores.hpp"
#include "simd/dispatch.hpp"

namespace orkcca {

Config config() {
  using namespace detail;
#ifdef EIGEN_VERSION_STRING
  const std::string eigen = EIGEN_VERSION_STRING;
#else
  const std::string eigen =
      text(EIGEN_WORLD_VERSION, ".", EIGEN_MAJOR_VERSION, ".", EIGEN_MINOR_VERSION);
#endif
  Config result{ORKCCA_VERSION, eigen, "none", {}, default_threads()};
  for (const Simd* set : supported_simd()) result.instruction_sets.emplace_back(set->name);
  return result;
}

}  // namespace orkcca
