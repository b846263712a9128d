#include <fstream>

#include "checks.hpp"
#include "oracle.hpp"
#include "reader_probe.hpp"

std::vector<std::string> released_files() {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(FIXTURES)) {
    if (entry.path().extension() != ".orkcca") continue;
    std::ostringstream bytes;
    bytes << std::ifstream(entry.path(), std::ios::binary).rdbuf();
    files.push_back(bytes.str());
  }
  std::sort(files.begin(), files.end());
  CHECK(files.size() >= 13);
  return files;
}

TEST_CASE("models follow each other on a stream") {
  const Views train = linked(80, 10, 3);
  const Model first = fit(train.x, train.y, CcaOptions{}),
              second = fit(train.x, train.y, OrkccaOptions{});
  std::stringstream stream;
  first.save(stream);
  second.save(stream);
  CHECK(distance(load(stream).predict(train.x), first.predict(train.x)) == 0);
  CHECK(distance(load(stream).transform(train.x), second.transform(train.x)) == 0);
  CHECK_THROWS_SAYING(BadFile, "not an orkcca model", load(stream));
}

TEST_CASE("a callable kernel fits but is not saved") {
  const Views train = linked(50, 3, 3);
  Kernel kernel{KernelType::callable};
  kernel.function = [](const Data& a, const Data& b, double* out) {
    Eigen::Map<RowMatrix>(out, a.rows(), b.rows()) = rbf_gram(a, b, 0.5, {1});
  };
  const Model model = fit(train.x, train.y, OrkccaOptions{2, kernel});
  const Model named = fit(train.x, train.y, OrkccaOptions{2, Kernel{KernelType::rbf, 0.5}});
  CHECK(distance(model.transform(train.x), named.transform(train.x)) < 1e-7);
  std::ostringstream out;
  CHECK_THROWS_SAYING(InvalidInput, "callable kernel", model.save(out));
  CHECK(out.str().empty());
}

TEST_CASE("every cut and every changed byte is noticed") {
  const std::vector<std::string> files = released_files();
  const std::string& file = files.front();
  for (std::size_t i = 0; i < file.size(); ++i) {
    std::string changed = file;
    changed[i] ^= 1 << i % 8;
    CHECK(!loads(changed));
    CHECK(!loads(file.substr(0, i)));
  }
}

TEST_CASE("damage behind a good checksum does no harm") {
  const std::uint64_t awkward[] = {0,          1,          2,          5,     6,
                                   1ull << 31, 1ull << 40, 1ull << 61, ~0ull, 0x7ff8ull << 48};
  std::mt19937 random(0);
  int accepted = 0, refused = 0;
  for (const std::string& file : released_files()) {
    CHECK(loads(file));
    CHECK(resealed(file) == file);
    for (int round = 0; round < 1000; ++round) {
      std::string changed = file;
      const std::size_t at = 24 + random() % (file.size() - 40);
      if (round % 8 == 0) {
        changed.erase(at, 8);
      } else {
        std::memcpy(&changed[at], &awkward[random() % std::size(awkward)], 8);
      }
      ++(loads(resealed(changed)) ? accepted : refused);
    }
  }
  CHECK(accepted > 100);
  CHECK(refused > 100);
}
