#include "reader_probe.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  loads({data, size});
  loads(resealed({data, size}));
  return 0;
}
