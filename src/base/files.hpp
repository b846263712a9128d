// Failures are thrown as std::filesystem::filesystem_error.
#pragma once

#include <filesystem>
#include <fstream>
#include <string_view>

namespace orkcca::detail {

std::ifstream open_file(const std::filesystem::path& path);

/// Writes a new file beside `path` and renames it once it is safely on disk.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace orkcca::detail
