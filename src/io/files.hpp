// Failures are thrown as std::filesystem::filesystem_error.
#pragma once

#include <filesystem>
#include <fstream>
#include <string_view>

namespace orkcca::detail {

std::ifstream open_file(const std::filesystem::path& path);

/// Has the effect of writing to `path`, with its links, rights and owner. A new file is written
/// beside it, and renamed once it is safely on disk. Where that would change the owner or part hard
/// links, the earlier file is then overwritten instead.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace orkcca::detail
