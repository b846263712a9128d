#include "base/files.hpp"

#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>

#include "base/check.hpp"

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace orkcca::detail {
namespace {

namespace fs = std::filesystem;

#ifdef _WIN32
std::FILE* create(const fs::path& path) { return _wfopen(path.c_str(), L"wbx"); }
bool sync(std::FILE* file) { return _commit(_fileno(file)) == 0; }
#else
std::FILE* create(const fs::path& path) { return std::fopen(path.c_str(), "wbx"); }
bool sync(std::FILE* file) { return fsync(fileno(file)) == 0; }
#endif

void require_done(bool done, const char* what, const fs::path& path) {
  if (done) return;
  const std::error_code cause(errno, std::generic_category());
  throw fs::filesystem_error(what, path, cause);
}

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

}  // namespace

std::ifstream open_file(const fs::path& path) {
  std::ifstream stream(path, std::ios::binary);
  stream.peek();  // A directory opens, and fails only when read.
  require_done(!stream.fail(), "cannot read", path);
  return stream;
}

void replace_file(const fs::path& path, std::string_view bytes) {
  const fs::path target = fs::weakly_canonical(path);  // Writes through a link.
  const fs::file_status earlier = fs::status(target);
  if (fs::exists(earlier) && !fs::is_regular_file(earlier)) {
    errno = fs::is_directory(earlier) ? EISDIR : EINVAL;
    require_done(false, "can only replace a regular file", path);
  }
  const fs::path partial = target.parent_path() / text(".orkcca-", std::random_device()());
  std::unique_ptr<std::FILE, Close> file(create(partial));
  require_done(file != nullptr, "cannot write", path);
  try {
    if (fs::exists(earlier)) fs::permissions(partial, earlier.permissions());
    require_done(std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
                     std::fflush(file.get()) == 0 && sync(file.get()),
                 "cannot write", path);
    file.reset();
    fs::rename(partial, target);
  } catch (...) {
    file.reset();
    std::error_code ignored;
    fs::remove(partial, ignored);
    throw;
  }
}

}  // namespace orkcca::detail
