#pragma once

#include <array>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace settle {

/// Fills batches on a second thread while the caller works through earlier ones. The first batch is
/// filled on the caller's thread, so small jobs start no thread at all.
template <class Batch>
class Prefetch {
 public:
  /// `fill` replaces a batch's content, and returns whether more may follow.
  explicit Prefetch(std::function<bool(Batch&)> fill) : fill_(std::move(fill)) {}
  Prefetch(const Prefetch&) = delete;
  Prefetch& operator=(const Prefetch&) = delete;

  ~Prefetch() {
    change([&] { abandoned_ = true; });
    if (thread_.joinable()) thread_.join();
  }

  /// The next batch, valid until the next call, or null after the last. Throws what `fill` threw.
  Batch* next() {
    if (given_ == 0) {
      ended_ = !fill_(ring_[0]);
      filled_ = 1;
      if (!ended_) thread_ = std::thread([this] { produce(); });
    }
    change([&] { returned_ = given_; });
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return filled_ > given_ || ended_; });
    if (failure_) std::rethrow_exception(failure_);
    return filled_ > given_ ? &ring_[given_++ % ring_.size()] : nullptr;
  }

 private:
  template <class Change>
  void change(const Change& apply) {
    const std::scoped_lock lock(mutex_);
    apply();
    changed_.notify_one();
  }

  bool await_room() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return filled_ - returned_ < ring_.size() || abandoned_; });
    return !abandoned_;
  }

  void produce() {
    try {
      for (bool more = true; more && await_room();) {
        more = fill_(ring_[filled_ % ring_.size()]);
        change([&] {
          ++filled_;
          ended_ = !more;
        });
      }
    } catch (...) {
      change([&] {
        failure_ = std::current_exception();
        ended_ = true;
      });
    }
  }

  std::function<bool(Batch&)> fill_;
  std::array<Batch, 16> ring_{};
  size_t filled_ = 0;
  size_t given_ = 0;
  size_t returned_ = 0;
  bool ended_ = false;
  bool abandoned_ = false;
  std::exception_ptr failure_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::thread thread_;
};

}  // namespace settle
