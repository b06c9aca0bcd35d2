#include "connectors/common/threaded_transport.h"

namespace settle {

void ThreadedTransport::start(Request& request) {
  request.reply = {};
  {
    const std::scoped_lock lock(mutex_);
    if (busy_ + waiting_.size() == threads_.size())
      threads_.emplace_back([this, sender = new_sender()] { serve(*sender); });
    waiting_.push_back(&request);
  }
  work_.notify_one();
}

void ThreadedTransport::wait(Duration limit, std::vector<Request*>& finished) {
  std::unique_lock lock(mutex_);
  done_.wait_for(lock, limit, [&] { return !finished_.empty(); });
  finished.insert(finished.end(), finished_.begin(), finished_.end());
  finished_.clear();
}

void ThreadedTransport::abandon() noexcept {
  std::unique_lock lock(mutex_);
  waiting_.clear();
  abandoned_ = true;
  done_.wait(lock, [&] { return busy_ == 0; });
  abandoned_ = false;
  finished_.clear();
}

void ThreadedTransport::close() noexcept {
  abandon();
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  work_.notify_all();
  threads_.clear();
}

void ThreadedTransport::serve(Sender& sender) {
  while (true) {
    std::unique_lock lock(mutex_);
    work_.wait(lock, [&] { return closing_ || !waiting_.empty(); });
    if (closing_) return;
    Request& request = *waiting_.front();
    waiting_.pop_front();
    ++busy_;
    lock.unlock();
    try {
      sender.send(request, abandoned_);
    } catch (const std::exception& failure) {
      request.reply = {.kind = Reply::Kind::lost, .body = failure.what()};
    }
    lock.lock();
    --busy_;
    finished_.push_back(&request);
    lock.unlock();
    done_.notify_all();
  }
}

}  // namespace settle
