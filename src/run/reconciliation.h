#pragma once

#include <map>
#include <mutex>

#include "deliver/delivery.h"
#include "run/run.h"

namespace settle {

/// What the reconcilers of one run have in common.
struct SharedByRun {
  RunId run = 0;
  const RunOptions& options;
  std::mutex scanning;  ///< One reconciler scans at a time, which is what bounds a run's memory.
  std::map<std::string, ConnectionTrouble> connections;
};

/// One reconciler's part in a run. Call `scan`, `send_early` and `finish` in that order. A failure goes to the report,
/// and whatever it has made unsafe is skipped.
class Reconciliation {
 public:
  Reconciliation(const Environment& env, const Definition& definition, SharedByRun& shared, Report& report);

  /// Takes the lock, catches up with what has happened since the last run, and records how desired state differs from
  /// the ledger.
  void scan();
  /// Sends the deletes, and gives each prior version its last try.
  void send_early();
  /// Sends the rest, reports, and prunes.
  void finish();
  /// Whether the scan left any deletes to send.
  [[nodiscard]] bool has_deletes() const { return has_deletes_; }

 private:
  bool attempt(const std::function<void()>& work);
  void log(Level level, std::string_view message) const { env_.log.write(level, definition_.name, message); }
  [[nodiscard]] const Reconciler& reconciler() const { return definition_.reconciler.value(); }
  [[nodiscard]] const std::optional<DryRun>& dry_run() const { return shared_.options.dry_run; }

  bool begin();
  std::unique_ptr<LedgerLock> lock_scan(bool wait);
  [[nodiscard]] bool reads_source_that_is_off() const;
  void update_state();
  void catch_up();
  void record_differences(bool full);
  void go_on_without_source();
  void hold_deletes_of_other_cases();
  void conclude();

  const Environment& env_;
  const Definition& definition_;
  SharedByRun& shared_;
  Report& report_;

  // These are set once the reconciler's lock has been taken.
  std::unique_ptr<LedgerLock> lock_;
  ReconcilerState state_;
  std::string address_;
  std::optional<Records> records_;
  std::unique_ptr<Remote> remote_;

  std::optional<Queue> queue_;
  std::optional<Delivery> delivery_;
  /// Set if the backlog was too large to read again from the source. Only these changes may go before a full scan.
  std::optional<std::vector<ChangeId>> known_to_be_current_;
  std::optional<Time> scanned_at_;
  bool sending_ = false;
  bool has_deletes_ = false;
};

}  // namespace settle
