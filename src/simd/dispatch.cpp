#include "simd/dispatch.hpp"

#include "base/check.hpp"

#if defined(ORKCCA_X86) && defined(_MSC_VER)
#include <immintrin.h>
#include <intrin.h>
#endif

namespace orkcca::detail {
namespace {

std::vector<const Simd*> detect() {
  std::vector<const Simd*> sets;
#if defined(ORKCCA_X86) && defined(_MSC_VER)
  int basic[4], extended[4];
  __cpuid(basic, 1);
  __cpuidex(extended, 7, 0);
  const auto has = [](int word, int bit) { return (word >> bit & 1) != 0; };
  // The registers that the operating system saves.
  const auto saved = has(basic[2], 27) ? _xgetbv(0) : 0;
  if ((saved & 0xe6) == 0xe6 && has(extended[1], 16) && has(extended[1], 30))
    sets.push_back(&kAvx512);
  if ((saved & 0x06) == 0x06 && has(extended[1], 5) && has(basic[2], 12)) sets.push_back(&kAvx2);
#elif defined(ORKCCA_X86)
  // These built-ins ask the operating system too.
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw"))
    sets.push_back(&kAvx512);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) sets.push_back(&kAvx2);
#endif
  sets.push_back(&kBaseline);
  return sets;
}

}  // namespace

const std::vector<const Simd*>& supported_simd() {
  static const std::vector<const Simd*> sets = detect();
  return sets;
}

const Simd& simd_for(const Workers& workers) {
  const std::string& forced = workers.overrides().instruction_set;
  for (const Simd* set : supported_simd()) {
    if (forced.empty() || forced == set->name) return *set;
  }
  throw InvalidInput(text("this processor has no instruction set '", forced, "'"));
}

}  // namespace orkcca::detail
