#pragma once

#include "inspection/audit.h"
#include "repair/locked_reconciler.h"

namespace settle {

/// Brings the ledger into line with an audit. `repair` queues the records that are missing or different, and `adopt`
/// records those that match as acknowledged. Either notes that the remote has the different ones, so that they go as
/// updates.
class AuditRepair {
 public:
  /// Takes the lock, so that nothing is sent while the remote is being listed.
  AuditRepair(const Environment& env, const Reconciler& reconciler, bool repair, bool adopt, std::string by);

  void note(Audit& audit, const Finding& finding);
  /// Call it after the whole audit. It scans, and writes in one transaction.
  RepairReport apply();

 private:
  /// What is kept of a finding, in front of its remote id.
  struct Noted {
    Digest digest = 0;
    Audited::Found found = Audited::Found::same;
    bool same_key = false;  ///< The remote spells the key as the source does.
  };
  void write_findings(Write& write, RepairReport& report);

  const Environment& env_;
  const Reconciler& reconciler_;
  LockedReconciler locked_;
  bool repair_;
  bool adopt_;
  std::string by_;
  Sorter noted_;  ///< In the query's order, which is that of the changes' ids.
};

}  // namespace settle
