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

}  // namespace orkcca::detail
