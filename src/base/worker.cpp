#include "base/worker.h"

namespace settle {

Worker::~Worker() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

std::future<void> Worker::start(std::function<void()> task) {
  std::unique_lock lock(mutex_);
  if (!thread_.joinable()) thread_ = std::thread([this] { serve(); });
  task_ = std::packaged_task<void()>(std::move(task));
  std::future<void> done = task_.get_future();
  lock.unlock();
  changed_.notify_one();
  return done;
}

void Worker::serve() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return task_.valid() || closing_; });
    if (!task_.valid()) return;
    std::packaged_task<void()> task = std::move(task_);
    lock.unlock();
    task();
  }
}

}  // namespace settle
