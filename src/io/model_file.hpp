#pragma once

#include "fit/fitted.hpp"
#include "io/archive.hpp"

namespace orkcca::detail {

/// Written by to_bytes() and read by model_from_bytes(), which orkcca/model.hpp declares.
inline constexpr Content kModelFile{"CCA\n", "model file", 1};

}  // namespace orkcca::detail
