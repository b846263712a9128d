#include "base/cores.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/system_files.hpp"

#ifdef __linux__
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#endif

namespace orkcca::detail {
namespace {

#ifdef __linux__

bool openmp_may_bind() {
  return std::getenv("OMP_PROC_BIND") || std::getenv("OMP_PLACES") ||
         std::getenv("GOMP_CPU_AFFINITY");
}

/// Only an OpenMP runtime still knows the affinity that the process started with, as its places.
void add_openmp_places(cpu_set_t& cores) {
  std::vector<std::string> runtimes;
  const auto note = [](dl_phdr_info* library, std::size_t, void* found) {
    const std::string file = std::filesystem::path(library->dlpi_name).filename();
    for (const char* name : {"libgomp", "libiomp", "libomp"}) {
      if (file.rfind(name, 0) == 0)
        static_cast<std::vector<std::string>*>(found)->push_back(library->dlpi_name);
    }
    return 0;
  };
  dl_iterate_phdr(note, &runtimes);
  for (const std::string& path : runtimes) {
    void* runtime = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (!runtime) continue;
    const auto places = reinterpret_cast<int (*)()>(dlsym(runtime, "omp_get_num_places"));
    const auto size = reinterpret_cast<int (*)(int)>(dlsym(runtime, "omp_get_place_num_procs"));
    const auto list =
        reinterpret_cast<void (*)(int, int*)>(dlsym(runtime, "omp_get_place_proc_ids"));
    for (int place = 0; places && size && list && place < places(); ++place) {
      std::vector<int> numbers(size(place));
      list(place, numbers.data());
      for (const int number : numbers) CPU_SET(number, &cores);
    }
    dlclose(runtime);
  }
}

std::optional<cpu_set_t> allowed_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return {};
  if (openmp_may_bind()) add_openmp_places(cores);
  return cores;
}

#endif

int core_count() {
#ifdef __linux__
  if (const auto cores = allowed_cores()) return CPU_COUNT(&*cores);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace

std::optional<int> cores_in_quota(const std::filesystem::path& root) {
  std::optional<int> least;
  for (const auto& [folder, unified] : control_groups("cpu", root)) {
    // No limit is "max" in version 2, where the period follows on the line, and -1 in version 1.
    const double quota = number_in(folder / (unified ? "cpu.max" : "cpu.cfs_quota_us")).value_or(0);
    const auto period = unified ? number_in(folder / "cpu.max", std::to_string(std::llround(quota)))
                                : number_in(folder / "cpu.cfs_period_us");
    if (quota <= 0 || !period) continue;
    const int cores = static_cast<int>(std::ceil(quota / *period));
    least = std::min(least.value_or(cores), cores);
  }
  return least;
}

int default_threads() {
  const char* asked = std::getenv("OMP_NUM_THREADS");
  if (asked && std::atoi(asked) > 0) return std::atoi(asked);
  static const std::optional<int> quota = cores_in_quota();
  const int cores = core_count();
  return std::min(cores, quota.value_or(cores));
}

void unbind([[maybe_unused]] std::thread& thread) {
#ifdef __linux__
  if (const auto cores = openmp_may_bind() ? allowed_cores() : std::nullopt) {
    pthread_setaffinity_np(thread.native_handle(), sizeof *cores, &*cores);
  }
#endif
}

}  // namespace orkcca::detail
