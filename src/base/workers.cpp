#include "base/workers.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "base/cores.hpp"

namespace orkcca::detail {
namespace {

constexpr std::chrono::milliseconds kNoticeInterval{50};

// Waking a sleeping thread takes longer than most gaps between two jobs.
template <class Ready>
void spin_briefly(const Ready& ready) {
  const auto until = std::chrono::steady_clock::now() + std::chrono::microseconds(300);
  while (!ready() && std::chrono::steady_clock::now() < until) std::this_thread::yield();
}

double seconds_since(std::chrono::steady_clock::time_point then) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - then).count();
}

/// Sets a flag until the end of the scope.
struct Raised {
  explicit Raised(bool& raised) : flag(raised) { flag = true; }
  ~Raised() { flag = false; }
  bool& flag;
};

}  // namespace

Overrides& overrides_of_thread() {
  thread_local Overrides overrides;
  return overrides;
}

struct Workers::Job {
  Job(Index tasks, const std::function<void(Index)>& run) : count(tasks), task(run) {}

  const Index count;
  const std::function<void(Index)>& task;
  std::atomic<Index> next{0}, done{0}, first_failed{count};
  std::exception_ptr error;
};

Workers::Workers(const Run& run, bool brief)
    : run_(run),
      threads_(brief              ? 1
               : run.threads == 0 ? default_threads()
                                  : run.threads) {
  require(run.threads >= 0, "threads must be positive, or 0 for every core; got ", run.threads);
}

Workers::~Workers() {
  {
    const std::lock_guard<std::mutex> lock(mutex_);
    job_ = nullptr;
    ++generation_;
  }
  posted_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void Workers::work_on(Job& job) {
  for (Index i = job.next++; i < job.count; i = job.next++) {
    try {
      if (i < job.first_failed) {
        poll();
        job.task(i);
      }
    } catch (...) {
      const std::lock_guard<std::mutex> lock(mutex_);
      if (i < job.first_failed) {
        job.first_failed = i;
        job.error = std::current_exception();
      }
    }
    if (++job.done == job.count) {
      const std::lock_guard<std::mutex> lock(mutex_);
      finished_.notify_one();
    }
  }
}

void Workers::serve() {
  for (unsigned seen = 0;;) {
    const auto posted = [&] { return generation_ != seen; };
    spin_briefly(posted);
    std::unique_lock<std::mutex> lock(mutex_);
    posted_.wait(lock, posted);
    seen = generation_;
    const std::shared_ptr<Job> job = job_;
    lock.unlock();
    if (!job) return;
    work_on(*job);
  }
}

void Workers::each(Index count, const std::function<void(Index)>& task) {
  if (count <= 1 || threads_ == 1 || !on_caller() || busy_) {
    for (Index i = 0; i < count; ++i) {
      poll();
      task(i);
    }
    return;
  }
  const Raised busy(busy_);
  while (static_cast<Index>(helpers_.size()) + 1 < std::min<Index>(threads_, count)) {
    unbind(helpers_.emplace_back([this] { serve(); }));
  }
  const auto job = std::make_shared<Job>(count, task);
  {
    const std::lock_guard<std::mutex> lock(mutex_);
    job_ = job;
    ++generation_;
  }
  posted_.notify_all();
  work_on(*job);
  const auto finished = [&] { return job->done == count; };
  spin_briefly(finished);
  while (!finished()) {
    notify(false);
    std::unique_lock<std::mutex> lock(mutex_);
    finished_.wait_for(lock, kNoticeInterval, finished);
  }
  poll();
  if (job->error) std::rethrow_exception(job->error);
}

void Workers::ranges(Index total, Index step, const std::function<void(Index, Index)>& task) {
  each((total + step - 1) / step,
       [&](Index i) { task(i * step, std::min(step, total - i * step)); });
}

void Workers::staged(const char* stage, Index count, const std::function<void(Index)>& task,
                     std::optional<Index> together) {
  if (!on_caller() || muted_) return each(count, task);
  begin(stage);
  poll();
  const Raised muted(muted_);
  const auto reported = [&](Index i) {
    if (on_caller()) advance(static_cast<double>(i) / static_cast<double>(count));
    task(i);
  };
  each(together.value_or(count), reported);
  for (Index i = together.value_or(count); i < count; ++i) reported(i);
}

void Workers::views(Index count, bool small, const std::function<void(Index)>& task) {
  // A thread would idle through the last few, so those go in turn.
  const Index together = !small ? 0 : count < threads_ ? count : count - count % threads_;
  each(together, task);
  for (Index view = together; view < count; ++view) task(view);
}

void Workers::notify(bool at_once) {
  if (!run_.on_progress || cancelled_) return;
  if (!at_once && Clock::now() - last_notice_ < kNoticeInterval) return;
  progress_.seconds_left.reset();
  if (ends_after_) progress_.seconds_left = std::max(*ends_after_ - seconds_since(began_), 0.0);
  try {
    if (!run_.on_progress(progress_)) cancelled_ = true;
  } catch (...) {
    callback_error_ = std::current_exception();
    cancelled_ = true;
  }
  last_notice_ = Clock::now();
}

void Workers::poll() {
  if (on_caller()) {
    notify(false);
    if (callback_error_) std::rethrow_exception(callback_error_);
  }
  if (cancelled_) throw Cancelled();
}

void Workers::begin(const char* stage) {
  // The last stage's estimate stands until this one has its own, if it reached beyond itself.
  if (ends_after_) *ends_after_ -= seconds_since(began_);
  if (following_ == 0) ends_after_.reset();
  following_ = std::exchange(expected_, 0);
  began_ = Clock::now();
  progress_ = {stage, 0};
  notify(true);
}

void Workers::advance(double fraction) {
  progress_.fraction = std::clamp(fraction, 0.0, 1.0);
  // The first steps of a stage say little of its pace.
  if (fraction < 0.02) return;
  ends_after_ = seconds_since(began_) * (1 + following_) / progress_.fraction;
}

void Workers::report(const char* stage, double fraction) {
  if (on_caller() && !muted_) {
    if (progress_.stage != stage) begin(stage);
    advance(fraction);
  }
  poll();
}

void Workers::expect(double multiple) {
  if (on_caller() && !muted_) expected_ = multiple;
}

}  // namespace orkcca::detail
