#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "base/overrides.hpp"
#include "orkcca/run.hpp"

namespace orkcca::detail {

/// The threads of one call, with its progress and cancellation. They start on first use and end
/// with the call, so none spins between calls or is lost by fork().
///
/// Work is always cut by the size of the problem, never by the number of threads: that keeps
/// results the same on any number.
class Workers {
 public:
  using Index = std::ptrdiff_t;

  /// A call that is `brief` stays on one thread: starting another would take longer.
  explicit Workers(const Run& run, bool brief = false);
  ~Workers();

  /// Calls task(0), ..., task(count - 1), and rethrows the error of the first that fails. Inside
  /// another task it runs them in turn.
  void each(Index count, const std::function<void(Index)>& task);
  /// Calls task(first, size) on pieces of [0, total), `step` long but for the last.
  void ranges(Index total, Index step, const std::function<void(Index, Index)>& task);
  /// As each(), and reported as a stage, while the tasks' own reports are muted. If `together` is
  /// given, only that many run side by side; the rest go in turn, each with all the threads.
  void staged(const char* stage, Index count, const std::function<void(Index)>& task,
              std::optional<Index> together = {});
  /// Calls task(view) for each view: side by side if they are too small to keep the threads busy
  /// alone, else in turn.
  void views(Index count, bool small, const std::function<void(Index)>& task);

  /// Throws Cancelled once the caller has asked to stop. Any thread may call it.
  void poll();
  void report(const char* stage, double fraction = 0);
  /// What follows the next stage will take about this many times as long as that stage.
  void expect(double multiple);

  int threads() const { return threads_; }
  /// Those that are yet to be started.
  int unstarted_threads() const { return threads_ - 1 - static_cast<int>(helpers_.size()); }
  const Overrides& overrides() const { return overrides_; }

 private:
  struct Job;
  using Clock = std::chrono::steady_clock;

  bool on_caller() const { return std::this_thread::get_id() == caller_; }
  void work_on(Job& job);
  void serve();
  void notify(bool at_once);
  void begin(const char* stage);
  void advance(double fraction);

  const Run& run_;
  const Overrides overrides_ = overrides_of_thread();
  int threads_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::vector<std::thread> helpers_;
  std::mutex mutex_;
  std::condition_variable posted_, finished_;
  std::shared_ptr<Job> job_;
  std::atomic<unsigned> generation_{0};
  std::atomic<bool> cancelled_{false};
  // Written by the calling thread alone.
  bool busy_ = false, muted_ = false;
  Progress progress_{"", 0};
  Clock::time_point last_notice_ = Clock::now(), began_ = last_notice_;
  double expected_ = 0, following_ = 0;  ///< From expect(), for the next stage and for this one.
  std::optional<double> ends_after_;     ///< In seconds since the stage began.
  std::exception_ptr callback_error_;
};

}  // namespace orkcca::detail
