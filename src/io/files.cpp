#include "io/files.hpp"

#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>

#include "base/check.hpp"

#ifdef _WIN32
#include <io.h>
#else
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace orkcca::detail {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

#ifdef _WIN32
File open(const fs::path& path, const char* mode) {
  return File(_wfopen(path.c_str(), fs::path(mode).c_str()));
}
bool sync(std::FILE* file) { return _commit(_fileno(file)) == 0; }
bool copy_owner(std::FILE*, std::FILE*) { return true; }
#else
File open(const fs::path& path, const char* mode) { return File(std::fopen(path.c_str(), mode)); }
bool sync(std::FILE* file) { return fsync(fileno(file)) == 0; }
bool copy_owner(std::FILE* from, std::FILE* to) {
  struct stat old{}, fresh{};
  return fstat(fileno(from), &old) == 0 && fstat(fileno(to), &fresh) == 0 &&
         ((old.st_uid == fresh.st_uid && old.st_gid == fresh.st_gid) ||
          fchown(fileno(to), old.st_uid, old.st_gid) == 0);
}
#endif

void require_done(bool done, const char* what, const fs::path& path) {
  if (done) return;
  const std::error_code cause(errno, std::generic_category());
  throw fs::filesystem_error(what, path, cause);
}

bool write_to_disk(const File& file, std::string_view bytes) {
  return file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
         std::fflush(file.get()) == 0 && sync(file.get());
}

/// Where a write to `path` would go, even if a link leads to no file yet.
fs::path follow_links(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

}  // namespace

std::ifstream open_file(const fs::path& path) {
  std::ifstream stream(path, std::ios::binary);
  stream.peek();  // A directory opens, and fails only when read.
  require_done(!stream.fail(), "cannot read", path);
  return stream;
}

void replace_file(const fs::path& path, std::string_view bytes) {
  const fs::file_status status = fs::status(path);  // Throws at a loop of links.
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    errno = fs::is_directory(status) ? EISDIR : EINVAL;
    require_done(false, "can only replace a regular file", path);
  }
  const fs::path target = follow_links(path);
  // Renaming needs no right to the earlier file. Opening it to append does, and changes nothing.
  File earlier = fs::exists(status) ? open(target, "ab") : nullptr;
  require_done(earlier || !fs::exists(status), "cannot write", path);

  const fs::path partial = target.parent_path() / text(".orkcca-", std::random_device()());
  File file = open(partial, "wbx");
  require_done(file != nullptr, "cannot write", path);
  try {
    const bool can_stand_in =
        !earlier || (fs::hard_link_count(target) == 1 && copy_owner(earlier.get(), file.get()));
    if (earlier) fs::permissions(partial, status.permissions());
    require_done(write_to_disk(file, bytes), "cannot write", path);
    file.reset();
    earlier.reset();
    if (can_stand_in) return fs::rename(partial, target);
  } catch (...) {
    file.reset();
    std::error_code ignored;
    fs::remove(partial, ignored);
    throw;
  }
  // Only the earlier file has the right owner and names. If filling it fails, the copy stays.
  const std::string failure = text("cannot write; the model is in ", partial);
  require_done(write_to_disk(open(target, "wb"), bytes), failure.c_str(), path);
  fs::remove(partial);
}

}  // namespace orkcca::detail
