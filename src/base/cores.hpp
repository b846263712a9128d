// The cores that the process may use.
#pragma once

#include <filesystem>
#include <optional>
#include <thread>

namespace orkcca::detail {

/// OMP_NUM_THREADS if that is set, else one for each core that the affinity and a container allow.
int default_threads();

/// A container's share of processor time, rounded up to whole cores as joblib does.
std::optional<int> cores_in_quota(const std::filesystem::path& root = "/");

/// A new thread inherits its creator's affinity. If OpenMP has bound that to one core, this gives
/// the thread all of OpenMP's.
void unbind(std::thread& thread);

}  // namespace orkcca::detail
