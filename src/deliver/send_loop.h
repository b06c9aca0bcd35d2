#pragma once

#include <future>

#include "base/worker.h"
#include "deliver/batcher.h"
#include "interfaces/environment.h"
#include "queue/pass.h"

namespace settle {

/// What one reconciler's sending needs. None of it changes while it sends.
struct SendSetup {
  const Environment& env;
  const Reconciler& reconciler;
  Remote& remote;
  const ReconcilerState& state;  ///< As the run's scan left it.
};

/// What one reconciler's delivery carries from pass to pass.
struct DeliveryState {
  Counts counts;
  RequestId last_request = 0;
  int64_t requests = 0;
  int64_t nonce = 0;  ///< A request's idempotency key is made of this and the request's id.
  int failures_in_a_row = 0;
  int most_failures = 20;
  std::string last_failure;
  std::optional<Time> next_due;
  int64_t warnings = 0;
  bool became_due = false;  ///< A change has become due that the pass may have gone by already.
  bool remote_is_acknowledging = false;
};

/// Why a pass ended before the queue did.
struct Halt {
  enum class Kind { none, stopped, limited, outdated, paused_by_person, pause, unreachable, failing };
  Kind kind = Kind::none;
  std::string cause;
  std::optional<Time> until;  ///< When the remote said to come back.

  [[nodiscard]] bool is_about_remote() const {
    return kind == Kind::pause || kind == Kind::unreachable || kind == Kind::failing;
  }
};

/// Sends one pass over the queue. For each request, the intent goes to disk, the request leaves, and the reply goes to
/// disk.
///
/// This thread keeps the remote busy, while a second thread makes one commit after another. Each commit books the
/// replies that have come since the last, records the next intents, and claims more of the queue.
class SendLoop {
 public:
  SendLoop(const SendSetup& setup, Queue& queue, PassRules rules, DeliveryState& delivery);
  SendLoop(const SendLoop&) = delete;
  SendLoop& operator=(const SendLoop&) = delete;
  ~SendLoop();

  Halt run();
  [[nodiscard]] const PassedOver& passed_over() const { return pass_.passed_over(); }

 private:
  struct Commit;
  struct UnfitChange {
    OpenChange change;
    std::string why;
    bool probe = false;
  };

  [[nodiscard]] bool halted() const { return halt_.kind != Halt::Kind::none; }
  void halt(Halt why);
  /// How many requests may have an intent and no reply yet.
  [[nodiscard]] size_t window() const;
  [[nodiscard]] size_t room() const;
  void compose();
  [[nodiscard]] size_t page_size() const;
  [[nodiscard]] bool wants_page() const;
  [[nodiscard]] bool wants_commit() const;
  void begin_commit();
  void end_commit();
  void start_requests();
  void wait();
  void receive(RequestPtr request);
  void repeat(RequestPtr request);
  void warn(std::string_view key, std::string_view warning);
  [[nodiscard]] bool finished() const;

  // These run on the second thread. They touch nothing but the commit, the pass and the queue.
  void make_commit(Write& write, Commit& commit);
  void book_replies(Booking& booking, const ReconcilerState& state, Commit& commit);
  void record_intents(Write& write, const ReconcilerState& state, Commit& commit);

  const SendSetup& setup_;
  const Environment& env_;
  Queue& queue_;
  DeliveryState& delivery_;
  size_t concurrency_;
  bool may_run_ahead_;
  Pass pass_;
  bool queue_ended_ = false;
  Batcher batcher_;
  Halt halt_;

  // A request moves down these four.
  std::deque<RequestPtr> composed_;
  std::deque<RequestPtr> intended_;
  std::unordered_map<const Request*, RequestPtr> in_flight_;
  std::vector<RequestPtr> answered_;

  std::vector<UnfitChange> unfit_;
  std::vector<RequestId> void_intents_;  ///< Of requests that did not reach the remote.
  size_t unsent_bytes_ = 0;

  // These times are on the steady clock.
  Duration now_{};
  Duration commit_began_{};
  Duration last_commit_{};
  Duration first_unbooked_{};
  Duration rate_wait_until_{};
  std::deque<Duration> recent_answers_;

  std::vector<Request*> finished_;
  std::unique_ptr<Commit> commit_;  ///< The one under way.
  std::future<void> commit_done_;
  Worker worker_;  ///< Declared last, so that its commit ends before anything that the commit uses is destroyed.
};

}  // namespace settle
