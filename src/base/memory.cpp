#include "base/memory.hpp"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <limits>
#include <optional>

#include "base/check.hpp"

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

/// The number after `key` in a file, or its first number if there is no key.
std::optional<double> number_in(const std::filesystem::path& file, const std::string& key = "") {
  std::ifstream stream(file);
  for (std::string word; !key.empty() && stream >> word && word != key;) continue;
  double number;
  return stream >> number ? std::optional(number) : std::nullopt;
}

/// The least room in this process's control group and those above it. Cached files give way.
double room_in_container() {
  double room = kUnlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.rfind("0::", 0) == 0;
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (std::filesystem::path group = line.substr(line.find('/') + 1);;
         group = group.parent_path()) {
      const auto read = [&](const char* file, const std::string& key = "") {
        return number_in(root / group / file, key);
      };
      const std::string total = unified ? "" : "total_";
      const double used = read(unified ? "memory.current" : "memory.usage_in_bytes").value_or(0) -
                          read("memory.stat", total + "inactive_file").value_or(0) -
                          read("memory.stat", total + "active_file").value_or(0);
      const auto limit = read(unified ? "memory.max" : "memory.limit_in_bytes");
      room = std::min(room, limit.value_or(kUnlimited) - used);
      if (group.empty()) break;
    }
  }
  return room;
}

double room_under(decltype(RLIMIT_AS) resource, const char* used_key, int threads) {
  rlimit limit;
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return kUnlimited;
  // Each thread maps a stack, a heap and a BLAS buffer; OpenBLAS ends the process if it cannot.
  const double for_threads = 110e6 * threads;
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
  return std::max(0.0, available_bytes(workers.threads())) / sizeof(double);
}

bool fits_in_memory(double doubles, const Workers& workers) {
  return doubles < 4e6 || doubles < available_doubles(workers);
}

void require_memory(double doubles, const std::string& what, const std::string& way_out,
                    const Workers& workers) {
  if (fits_in_memory(doubles, workers)) return;
  const auto gigabytes = [](double count) { return count * sizeof(double) / 1e9; };
  throw TooLarge(text(std::fixed, std::setprecision(2), what, " needs ", gigabytes(doubles),
                      " GB of memory and ", gigabytes(available_doubles(workers)),
                      " GB is available; ", way_out));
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
