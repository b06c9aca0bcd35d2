#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>

#include "interfaces/transport.h"

namespace settle {

/// Carries one request at a time, and waits for its reply.
class Sender {
 public:
  virtual ~Sender() = default;
  /// Sends the request and sets its reply. It returns soon after `abandoned` becomes true.
  virtual void send(Request& request, const std::atomic<bool>& abandoned) = 0;
};

/// Gives each request in flight a sender on a thread of its own, so that while one waits, the replies
/// to others still reach the ledger.
class ThreadedTransport : public Transport {
 public:
  using Transport::Transport;
  ~ThreadedTransport() override { close(); }

  void start(Request& request) final;
  void wait(Duration limit, std::vector<Request*>& finished) final;
  void abandon() noexcept final;

 protected:
  virtual std::unique_ptr<Sender> new_sender() = 0;
  /// Ends the senders. Call it before destroying anything that they use.
  void close() noexcept;

 private:
  void serve(Sender& sender);

  std::mutex mutex_;
  std::condition_variable work_;
  std::condition_variable done_;
  std::deque<Request*> waiting_;
  std::vector<Request*> finished_;
  size_t busy_ = 0;
  bool closing_ = false;
  std::atomic<bool> abandoned_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace settle
