#pragma once

#include <memory>
#include <mutex>
#include <optional>

namespace orkcca::detail {

/// A value that is made on first use, by whichever thread comes first. Copies share it.
template <class T>
class Lazy {
 public:
  template <class Make>
  const T& get(const Make& make) const {
    std::call_once(state_->once, [&] { state_->value.emplace(make()); });
    return *state_->value;
  }

  /// Lets go of the value. No other thread may be using this copy.
  void reset() { state_ = std::make_shared<State>(); }

 private:
  struct State {
    std::once_flag once;
    std::optional<T> value;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace orkcca::detail
