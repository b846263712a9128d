#include "base/system_files.hpp"

#include <fstream>

namespace orkcca::detail {

std::optional<double> number_in(const std::filesystem::path& file, const std::string& key) {
  std::ifstream stream(file);
  for (std::string word; !key.empty() && stream >> word && word != key;) continue;
  double number;
  return stream >> number ? std::optional(number) : std::nullopt;
}

std::vector<ControlGroup> control_groups(const std::string& controller,
                                         const std::filesystem::path& root) {
  std::vector<ControlGroup> groups;
  std::ifstream lines(root / "proc/self/cgroup");
  // Each line is number:controllers:/path, with no controllers in version 2.
  for (std::string line; std::getline(lines, line);) {
    const std::size_t start = line.find(':') + 1, end = line.find(':', start);
    const std::string listed = "," + line.substr(start, end - start) + ",";
    const bool unified = start == end;
    if (!unified && listed.find("," + controller + ",") == std::string::npos) continue;
    const std::filesystem::path mount = root / "sys/fs/cgroup" / (unified ? "" : controller);
    for (std::filesystem::path group = line.substr(end + 2);; group = group.parent_path()) {
      groups.push_back({mount / group, unified});
      if (group.empty()) break;
    }
  }
  return groups;
}

}  // namespace orkcca::detail
