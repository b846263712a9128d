#include <iostream>

#include "harness.hpp"

int main() {
  int failed = 0;
  for (const auto& [name, test] : all_tests()) {
    try {
      test();
      continue;
    } catch (const Failure& failure) {
      std::cout << name << ", " << failure.message << '\n';
    } catch (const std::exception& error) {
      std::cout << name << " threw: " << error.what() << '\n';
    }
    ++failed;
  }
  std::cout << all_tests().size() - failed << " passed, " << failed << " failed\n";
  return failed > 0;
}
