#pragma once

#include "queue/booking.h"
#include "scan/scanner.h"

namespace settle {

/// A reconciler whose lock a person's command holds, so that no run alters it meanwhile.
class LockedReconciler {
 public:
  /// Takes the lock, and waits briefly if a run has it. Then it recovers from any dead run. Throws Error.
  LockedReconciler(const Environment& env, const Reconciler& reconciler);

  /// The guard that holds all of the reconciler at today's address, if any does.
  [[nodiscard]] Guard whole_hold() const;
  /// Call this before recording anything as acknowledged, so that it counts for today's address.
  void follow_address();
  /// Scans in full. Then it writes the plan and runs `work` in one transaction.
  void scan_and_write(const std::function<void(Write&)>& work);

  std::unique_ptr<Remote> remote;
  ReconcilerState state;
  /// Today's address. If the person's shell lacks the secrets that cron has, it is the last run's.
  std::string address;

 private:
  const Environment& env_;
  const Reconciler& reconciler_;
  std::unique_ptr<LedgerLock> lock_;
};

struct RepairReport {
  int64_t rows_requested = 0;
  int64_t rows_affected = 0;
  std::vector<std::string> notes;  ///< Why the two counts differ.
};

/// Books a person's command for record after record, with a line in each record's history.
class CommandBooking {
 public:
  CommandBooking(Write& write, Records& records, Time now, std::string_view command, std::string by)
      : booking_(write, records, now), command_(command), by_(std::move(by)) {}

  /// Applies `event_for(entry)` to each of the entries, which were read in this transaction.
  template <class EventFor>
  void apply(const std::vector<Entry>& entries, const EventFor& event_for) {
    booking_.adopt(entries);
    for (const Entry& entry : entries) count(entry.key, booking_.apply(entry.key, event_for(entry)));
    booking_.flush();
  }

  /// Adds the number of records that were altered, and says why the others were not.
  void add_to(RepairReport& report) const;

 private:
  void count(const std::string& key, const Effects& effects);

  Booking booking_;
  std::string_view command_;
  std::string by_;
  int64_t affected_ = 0;
  std::map<std::string, int64_t> objections_;
};

}  // namespace settle
