#pragma once

#include <unordered_map>

#include "queue/claims.h"
#include "queue/page.h"
#include "queue/queue.h"

namespace settle {

/// Which open changes one pass of a run goes through.
struct PassRules {
  enum class Part {
    early,   ///< Deletes, and changes with a prior version.
    rest,    ///< First those that were never tried, and then the least recently tried.
    listed,  ///< Those in `ids`.
  };

  Part part = Part::rest;
  std::vector<ChangeId> ids;
  RunId run = 0;
  RequestId run_start = 0;   ///< The last request before this run. A change that a later one carried has been counted.
  RequestId pass_start = 0;  ///< A change that a later request was about has had its try in this pass.
  std::optional<int64_t> allowance;  ///< How many records may still be sent for the first time in this run.
  bool remote_is_acknowledging = false;
  std::optional<ChangeId> newest;  ///< Later changes were found by another run, whose deletes must go first.
};

/// What a pass left in the queue.
struct PassedOver {
  std::optional<Time> next_due;
  bool failed = false;   ///< Some are out of attempts, and would get a try if the remote were acknowledging.
  bool limited = false;  ///< Some are beyond the allowance.
  bool claimed = false;  ///< Another run has some.
};

/// Reads one part of the queue in order, a page at a time, and decides nothing.
class QueueOrder {
 public:
  QueueOrder(Records& records, const PassRules& rules);
  /// Empty at the end.
  std::vector<OpenChange> read(size_t most);

 private:
  Records& records_;
  const PassRules& rules_;
  IdRange untouched_;
  QueuePosition position_;
  bool list_was_read_ = false;
};

/// One pass of a run over the queue. It claims the changes that are due. On a shared ledger, no other run then touches
/// them until they are released.
class Pass {
 public:
  static constexpr size_t largest_page = 4000;

  Pass(Queue& queue, PassRules rules, Log& log);
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;

  /// Adds the next changes to `page`. Returns false after the last. `altered`: another command may have altered open
  /// changes since the last call.
  bool claim(Booking& booking, Page& page, size_t most, bool altered);
  /// Claims changes again that a reply had released, because they go once more in this pass.
  void keep(std::span<const Change> changes);
  void release(std::span<const Change> changes);
  /// Tells other runs what is claimed now.
  void store_claim(Write& write);
  /// Releases everything.
  void end(Ledger& ledger);

  [[nodiscard]] const PassRules& rules() const { return rules_; }
  [[nodiscard]] const PassedOver& passed_over() const { return passed_over_; }

 private:
  bool read_page(Booking& booking, size_t most, bool altered);
  [[nodiscard]] Situation situation_of(const OpenChange& change, Time now) const;
  void take(Booking& booking, OpenChange&& open, Page& page);
  bool take_repeat(Booking& booking, RequestId request, Page& page);
  bool allow(std::span<const Change> changes);
  [[nodiscard]] bool allowance_is_spent() const { return passed_over_.limited && rules_.allowance == 0; }

  Queue& queue_;
  PassRules rules_;
  Log& log_;
  QueueOrder order_;
  std::vector<OpenChange> unread_;                ///< What the last call read and had no room for.
  std::unordered_map<RequestId, bool> repeated_;  ///< For each request that was looked at, whether it goes again whole.
  IdSet claim_;
  IdSet claimed_by_others_;
  PassedOver passed_over_;
};

}  // namespace settle
