#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

namespace settle {

/// A second thread that takes one task at a time. It starts with the first.
class Worker {
 public:
  Worker() = default;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  /// Finishes the task under way.
  ~Worker();

  /// The task before must have finished.
  std::future<void> start(std::function<void()> task);

 private:
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::packaged_task<void()> task_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace settle
