// What Linux tells of a process in /proc and /sys. Elsewhere these find nothing.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace orkcca::detail {

/// The number after the word `key` in a file, or its first word if there is no key.
std::optional<double> number_in(const std::filesystem::path& file, const std::string& key = "");

struct ControlGroup {
  std::filesystem::path folder;
  bool unified;  ///< Of version 2.
};

/// This process's group under a controller, such as "memory", and all those above it.
std::vector<ControlGroup> control_groups(const std::string& controller,
                                         const std::filesystem::path& root = "/");

}  // namespace orkcca::detail
