#pragma once

#include <map>
#include <stdexcept>
#include <string>

inline std::map<std::string, void (*)()>& all_tests() {
  static std::map<std::string, void (*)()> tests;
  return tests;
}

struct Failure {
  std::string message;
};

inline void check(bool holds, const std::string& what, int line) {
  if (!holds) throw Failure{"line " + std::to_string(line) + ": " + what};
}

template <class Error, class Call>
void check_throws(const Call& call, const std::string& expected, int line) {
  try {
    call();
  } catch (const Error& error) {
    const std::string message = error.what();
    return check(message.find(expected) != std::string::npos, "got: " + message, line);
  }
  check(false, "nothing was thrown; expected: " + expected, line);
}

#define TEST(name)                                                       \
  void name();                                                           \
  const bool name##_is_listed = all_tests().emplace(#name, name).second; \
  void name()
#define CHECK(...) check((__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define CHECK_THROWS(Error, expected, ...) \
  check_throws<Error>([&] { __VA_ARGS__; }, expected, __LINE__)
