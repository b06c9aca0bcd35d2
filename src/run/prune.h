#pragma once

#include "interfaces/environment.h"
#include "queue/records.h"

namespace settle {

/// Forgets some of what is older than `keep_history` and no later diff needs, in short transactions. It does a few
/// times as much as the run's `work`, counted in records, so that it keeps up. After no work it does a little each
/// hour. `lock_scan` gives the right to scan, or null if another run has it.
void prune(const Environment& env, Records& records, ReconcilerState& state, int64_t work,
           const std::function<std::unique_ptr<LedgerLock>()>& lock_scan);
/// Forgets the old uploads of the project's inboxes.
void prune_uploads(const Environment& env);

}  // namespace settle
