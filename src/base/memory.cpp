#include "base/memory.hpp"

#include <algorithm>
#include <cstdint>
#include <iomanip>
#include <limits>

#include "base/check.hpp"
#include "base/system_files.hpp"

#if defined(_WIN32)
#define NOMINMAX
#include <windows.h>
#else
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#endif

namespace orkcca::detail {
namespace {

#if defined(__linux__)

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

/// The least room in this process's control group and those above it. Cached files give way.
double room_in_container() {
  double room = kUnlimited;
  for (const auto& [folder, unified] : control_groups("memory")) {
    const auto stat = [file = folder / "memory.stat",
                       total = unified ? "" : "total_"](const std::string& key) {
      return number_in(file, total + key).value_or(0);
    };
    const auto limit = number_in(folder / (unified ? "memory.max" : "memory.limit_in_bytes"));
    if (!limit) continue;
    const auto used = number_in(folder / (unified ? "memory.current" : "memory.usage_in_bytes"));
    room = std::min(room, *limit - used.value_or(0) + stat("inactive_file") + stat("active_file"));
  }
  return room;
}

double room_under(decltype(RLIMIT_AS) resource, const char* used_key, int threads) {
  rlimit limit;
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return kUnlimited;
  // Each thread maps a stack of 8 MiB and a heap of 64 MiB, and packs its products. The last of
  // these `threads` is a margin for those that are running.
  const double for_threads = 80e6 * threads;
  return static_cast<double>(limit.rlim_cur) - for_threads -
         1024 * number_in("/proc/self/status", used_key).value_or(0);
}

double available_bytes(int threads) {
  return std::min({1024 * number_in("/proc/meminfo", "MemAvailable:").value_or(kUnlimited),
                   room_in_container(), room_under(RLIMIT_AS, "VmSize:", threads),
                   room_under(RLIMIT_DATA, "VmData:", threads)});
}

#elif defined(_WIN32)

double available_bytes(int) {
  MEMORYSTATUSEX status;
  status.dwLength = sizeof status;
  GlobalMemoryStatusEx(&status);
  return static_cast<double>(status.ullAvailPhys);
}

#else

double available_bytes(int) {
  return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
}

#endif

}  // namespace

double available_doubles(const Workers& workers) {
  return std::max(0.0, available_bytes(workers.unstarted_threads() + 1)) / sizeof(double);
}

bool fits_in_memory(double doubles, const Workers& workers) {
  return doubles < 4e6 || doubles < available_doubles(workers);
}

std::string gigabytes(double doubles) {
  return text(std::fixed, std::setprecision(2), doubles * sizeof(double) / 1e9, " GB");
}

void require_memory(double doubles, const std::string& what, const std::string& way_out,
                    const Workers& workers) {
  if (fits_in_memory(doubles, workers)) return;
  throw TooLarge(text(what, " needs ", gigabytes(doubles), " of memory and ",
                      gigabytes(available_doubles(workers)), " is available; ", way_out));
}

void prefer_huge_pages([[maybe_unused]] const void* first, [[maybe_unused]] const void* end) {
#ifdef MADV_HUGEPAGE
  // Whole pages, from the one that holds the allocator's header: a mapping that stays in one piece
  // can still grow in place.
  const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  const std::uintptr_t start = reinterpret_cast<std::uintptr_t>(first) / page * page;
  madvise(reinterpret_cast<void*>(start), reinterpret_cast<std::uintptr_t>(end) - start,
          MADV_HUGEPAGE);
#endif
}

}  // namespace orkcca::detail
