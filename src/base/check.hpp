#pragma once

#include <sstream>
#include <string>

#include "orkcca/errors.hpp"

namespace orkcca::detail {

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

template <class Error = InvalidInput, class... Parts>
void require(bool holds, const Parts&... message) {
  if (!holds) throw Error(text(message...));
}

/// Views are numbered so that code is written once for both.
inline constexpr int kViews[] = {0, 1};
inline constexpr const char* kViewName[] = {"X", "Y"};

}  // namespace orkcca::detail
