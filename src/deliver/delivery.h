#pragma once

#include "deliver/send_loop.h"

namespace settle {

/// What the reconcilers of one run have learnt about a connection. They use the connection one after another.
struct ConnectionTrouble {
  Duration paused_for{};  ///< How long the run has waited since the remote last acknowledged something.
  int pauses = 0;
  std::string unreachable;  ///< Why the connection was given up on for this run.
};

/// Sends one reconciler's open changes, in passes, until nothing more is due within `linger`.
class Delivery {
 public:
  /// `limit` is the most records to send.
  Delivery(const SendSetup& setup, Queue& queue, RunId run, ConnectionTrouble& trouble, std::optional<int64_t> limit);

  /// Gives each delete and each prior version one try, and does not wait for their retries.
  void send_early();
  /// Gives each of these changes one try. Returns whether it is worth going on to the rest.
  bool try_only(const std::vector<ChangeId>& ids);
  void send_rest();
  /// Sends nothing more in this run.
  void stop() { over_ = true; }

  [[nodiscard]] const Counts& counts() const { return state_.counts; }
  /// Why it gave up early, if it did.
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  using Part = PassRules::Part;

  /// Makes passes over a part of the queue until all of it has had a try. Returns false if this run sends no more.
  bool go_through(Part part, const std::vector<ChangeId>& ids = {});
  Halt make_pass(Part part, const std::vector<ChangeId>& ids);
  /// Lets every change have another try.
  void begin_again();
  bool wait_out(const Halt& pause);
  bool only_some_records_fail(const std::vector<ChangeId>& listed);
  bool give_up(std::string problem);
  bool give_up_on_failures();
  bool sleep(Duration span);

  SendSetup setup_;
  const Environment& env_;
  Queue& queue_;
  Records& records_;
  RunId run_;
  ConnectionTrouble& trouble_;
  std::optional<int64_t> limit_;
  DeliveryState state_;
  RequestId run_start_;
  RequestId pass_start_;
  ChangeId newest_ = 0;  ///< The newest open change when the last pass over the deletes began.
  bool over_ = false;
  bool lacked_samples_ = false;
  bool turned_away_ = false;  ///< It gave up on a pause that named no time.
  std::string problem_;
};

}  // namespace settle
