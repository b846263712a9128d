#include <fstream>
#include <random>

#include "base/cores.hpp"
#include "scene.hpp"

TEST_CASE("a container's quota counts in whole cores, and the tightest group decides") {
  const auto root =
      std::filesystem::temp_directory_path() / text("orkcca-quota-", std::random_device()());
  const auto write = [&](const char* file, const char* content) {
    std::filesystem::create_directories((root / file).parent_path());
    std::ofstream(root / file) << content;
  };
  CHECK(!cores_in_quota(root));
  write("proc/self/cgroup", "0::/pod/job\n");
  write("sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
  CHECK(!cores_in_quota(root));
  write("sys/fs/cgroup/pod/cpu.max", "1250000 100000\n");
  CHECK(cores_in_quota(root) == 13);
  write("sys/fs/cgroup/pod/job/cpu.max", "25000 50000\n");
  CHECK(cores_in_quota(root) == 1);

  write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/job\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  CHECK(!cores_in_quota(root));
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "300000\n");
  CHECK(cores_in_quota(root) == 3);
  std::filesystem::remove_all(root);
}
