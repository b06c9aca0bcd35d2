#pragma once

#include <unordered_map>

#include "queue/booking.h"
#include "queue/dependencies.h"

namespace settle {

/// Says what becomes of each open change of one reconciler. It gathers what the state machine needs to know, which
/// includes the change's parents and children, and then asks `next`. Runs (pass.h), pulls (offer.h) and `explain` all
/// come through here.
class Queue {
 public:
  /// `address` is where the reconciler sends today. With `assume_parents`, every parent counts as acknowledged.
  Queue(const Project& project, const Reconciler& reconciler, Records& records, std::string_view address,
        bool assume_parents = false);

  /// Reads in a few queries what `take` will need for these changes. Call it for each page, in its transaction.
  void read_ahead(Booking& booking, std::span<const OpenChange> changes, Time now);
  /// Takes the change in `change.open` as far as it can go without a request, books that, and says what is next. If
  /// that is `send` or `probe`, the rest of `change` is filled in. Gives nothing if the change has closed.
  std::optional<Next> take(Booking& booking, Change& change, const Situation& situation);
  /// The same as `take`, but only `entry` is altered, and nothing is written.
  std::optional<Next> peek(Entry& entry, const Situation& situation);
  /// What stood in the way of the last change that had to wait for another record.
  [[nodiscard]] const std::optional<Obstacle>& obstacle() const { return wait_.obstacle; }
  /// Fills in the payload and the remote ids of the change in `change.open`.
  void fill(Change& change);

  /// Whether any change that was taken waits for another of the same reconciler.
  [[nodiscard]] bool waits_for_itself() const { return !own_waits_.empty(); }
  /// Call it after taking every change of a part of the queue. It calls a person to those that wait for each other.
  void find_circles(Booking& booking);
  void forget_waits() { own_waits_.clear(); }
  /// Takes every open change, so that the ledger says which are blocked. It is for a reconciler that no run sends.
  void review(Write& write, Time now);

  Records& records;
  Parents parents;

 private:
  /// A change that waits for others of the same reconciler.
  struct OwnWait {
    ChangeId id = 0;
    bool was_blocked = false;
    std::vector<Digest> for_keys;
  };

  template <class Advance>
  std::optional<Next> decide(Change& change, Situation situation, const Advance& advance);
  [[nodiscard]] std::unordered_set<Digest> keys_in_circles() const;

  Children children_;
  RemoteIds remote_ids_;  ///< Those that were read ahead. Empty for a record that has none.
  Wait wait_;
  std::unordered_map<Digest, OwnWait> own_waits_;  ///< By the digest of the key.
};

}  // namespace settle
