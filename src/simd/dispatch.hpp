#pragma once

#include <vector>

#include "base/workers.hpp"
#include "simd/simd.hpp"

namespace orkcca::detail {

/// The instruction sets that both the processor and the operating system support, best first.
const std::vector<const Simd*>& supported_simd();

const Simd& simd_for(const Workers& workers);

}  // namespace orkcca::detail
