#pragma once

#include "engine/queue.h"

namespace settle {

/// Writes what replies showed into the ledger. Use it within one transaction.
class Booking {
 public:
  /// Records that a request after `run_start` carried have been counted as requested.
  Booking(Job& job, RequestId run_start) : job_(job), run_start_(run_start) {}

  /// Replaces a request's intent by its reply, and applies each verdict.
  void add(Request& request);
  /// Applies one verdict of a request that is already stored.
  void add_verdict(const Request& request, Change& member, const Verdict& verdict);
  /// Forgets the intent of a request that never left.
  void drop(RequestId request) { extend(intents_, request); }
  void write();

  Counts counts;
  std::optional<Time> next_due;
  bool released = false;       ///< Something has become due that a pass may already have gone by.
  std::vector<Parcel> splits;  ///< The parts of refused batches, to be sent in this run.

 private:
  void acknowledge(const Change& member, const Verdict& verdict);

  Job& job_;
  RequestId run_start_;
  std::vector<IdRange> intents_;
  std::vector<StoredRequest> requests_;
  std::vector<StepTaken> steps_;
  std::vector<IdRange> acknowledged_;
  std::vector<OpenChange> progressed_;
};

/// A request as the ledger keeps it, without its reply.
StoredRequest intent_of(const Request& request);

}  // namespace settle
