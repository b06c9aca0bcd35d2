#pragma once

#include "queue/booking.h"
#include "queue/page.h"

namespace settle {

/// Books the replies to requests: replaces each intent by its reply, and passes each verdict to the state machine.
class ReplyBooking {
 public:
  struct Run {
    RequestId start = 0;  ///< A record that a later request carried has been counted as requested already.
    /// The reconciler's revision before the requests' members were read. None if they were read in this transaction.
    std::optional<int64_t> revision;
    bool may_flag = false;  ///< Whether records can carry flags, which are then counted.
  };

  /// `state` must have been read in this transaction.
  ReplyBooking(Booking& booking, Records& records, const ReconcilerState& state, const Run& run);

  void add(std::span<Request* const> requests);
  /// Applies the verdict on one member of a request that is stored already.
  void add_verdict(const Request& request, Change& member, const Verdict& verdict);
  /// Forgets the intent of a request that never left.
  void drop_intent(RequestId request) { extend(intents_, request); }
  /// Writes everything, and flushes the booking.
  void flush();

  // What the loop that sends needs to know.
  std::optional<Time> next_due;    ///< When the first of these changes may be tried again.
  bool became_due = false;         ///< A change has become due that a pass may have gone by already.
  std::vector<FixedBatch> splits;  ///< The parts of refused batches, which go in this run.

 private:
  void prove_delete_route(const Request& request);
  std::vector<bool> read_members_again(std::span<Request* const> requests);
  void store(Request& request);
  void book(Change& member, const Replied& event);
  void book_ended(Change& member, Replied event);
  void add_splits(Request& request);
  void believe_earlier_404s();

  Booking& booking_;
  Records& records_;
  const ReconcilerState& state_;
  Run run_;
  bool route_is_proved_;
  std::vector<IdRange> intents_;
  std::vector<StoredRequest> requests_;
};

/// A request as the ledger keeps it, without its reply.
StoredRequest intent_of(const Request& request);

/// A stored request with its members. A member that has ended is left blank, so that the others keep their positions.
Request request_of(Records& records, const StoredRequest& stored);

}  // namespace settle
