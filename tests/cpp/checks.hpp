#pragma once

#include <doctest/doctest.h>

#include <utility>

#include "base/overrides.hpp"

/// The statement throws an Error whose message holds `part`.
#define CHECK_THROWS_SAYING(Error, part, ...) \
  CHECK_THROWS_WITH_AS((void)(__VA_ARGS__), doctest::Contains(part), Error)

/// Pins a route or an instruction set while it lives.
class Forcing {
 public:
  explicit Forcing(const std::string& route, const std::string& instruction_set = "")
      : earlier_(std::exchange(orkcca::detail::overrides_of_thread(), {route, instruction_set})) {}
  ~Forcing() { orkcca::detail::overrides_of_thread() = earlier_; }

 private:
  orkcca::detail::Overrides earlier_;
};
