#pragma once

#include "fit/fitted.hpp"

namespace orkcca::detail {

/// Works out what a model file of version 1 does not hold.
void complete_version_1(Fitted& fitted);

}  // namespace orkcca::detail
