#pragma once

#include "queue/records.h"
#include "queue/status.h"
#include "scan/plan.h"

namespace settle {

/// What a run, or a plan, has to say of one reconciler.
struct Report {
  ScanReport scan;
  Counts counts;
  Status status;
  std::vector<std::string> problems;
  bool long_unread = false;  ///< Its source has failed for longer than `stuck_after`.

  void add_problem(std::string problem, Health health) {
    problems.push_back(std::move(problem));
    status.health = worse(status.health, health);
  }
};

/// A run whose ledger is a scratch copy, and whose remotes only show their requests. `settle plan` makes one.
struct DryRun {
  /// Is shown each plan before it is applied.
  std::function<void(const Reconciler&, Records&, Remote&, Plan&)> on_plan;
  bool sends = false;            ///< Otherwise the run ends after its scans.
  bool assumes_parents = false;  ///< Every record's parents count as acknowledged.
};

struct RunOptions {
  std::vector<std::string> names;  ///< Empty for all.
  bool full = false;
  std::optional<int64_t> limit;  ///< The most records that each reconciler sends.
  bool every_inbox = false;      ///< Also scan the inboxes whose `process` is off.
  std::optional<DryRun> dry_run;
};

struct RunReport {
  RunId run = 0;
  std::vector<Report> reconcilers;
};

/// Reconciles: scans, records the difference, sends it, and books the replies. One reconciler's
/// failure is in its report, and stops no other.
RunReport run(const Environment& env, const RunOptions& options);

}  // namespace settle
