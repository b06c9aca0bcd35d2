#pragma once

#include <unordered_map>

#include "base/log.h"
#include "queue/records.h"

// A run that dies leaves the intents of its requests in the ledger. Each of those requests may have been applied.
namespace settle {

/// Books each intent of a dead run as a request that got no answer. The caller holds the reconciler's lock.
void recover(Write& write, Records& records, Time now, Log& log);

/// Lets a command that writes nothing show records as the next run's recovery will leave them.
class UnrecoveredChanges {
 public:
  /// There are none while a run has the reconciler, since that run has recovered them.
  explicit UnrecoveredChanges(Records& records);

  /// Each change as the ledger has it now, by its id.
  [[nodiscard]] const std::unordered_map<ChangeId, OpenChange>& changes() const { return changes_; }
  /// Makes `entry` what recovery will make it.
  void apply(Entry& entry) const;

 private:
  const Policy& policy_;
  std::unordered_map<ChangeId, OpenChange> changes_;
  Time sent_at_;
};

}  // namespace settle
