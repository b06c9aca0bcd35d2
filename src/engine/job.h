#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "base/log.h"
#include "config/project.h"
#include "engine/abandoned.h"
#include "fields/record_history.h"
#include "interfaces/environment.h"
#include "ledger/payloads.h"
#include "reading/query_reader.h"

namespace settle {

/// One reconciler, for the length of one command.
struct Job {
  Job(const Environment& environment, const Reconciler& reconciler)
      : env(environment),
        definition(reconciler),
        ledger(environment.ledger),
        state(ledger.reconciler(reconciler.name)),
        payloads(ledger),
        abandoned(ledger, state.id) {}

  /// Enrols the reconciler and takes its lock, unless another has it.
  bool lock(Right right);
  /// On a shared ledger, waits until no other run is scanning, or unless `wait` gives null; and reads `state` again.
  std::unique_ptr<LedgerLock> lock_scan(bool wait = true);
  /// Notes that records are acknowledged at `address`, unless the ledger has one.
  void keep_address();
  void log(Level level, std::string_view message) const { env.log.write(level, definition.name, message); }
  [[nodiscard]] Time now() const { return env.clock.now(); }

  const Environment& env;
  const Reconciler& definition;
  Ledger& ledger;
  ReconcilerState state;
  RunId run = 0;
  std::unique_ptr<LedgerLock> held_lock;
  PayloadReader payloads;
  Abandoned abandoned;       ///< None once it has the lock, since it then recovers them.
  std::deque<Shape> shapes;  ///< Those that scans have read. Remotes remember shapes by address.
  std::unique_ptr<Remote> remote;
  std::string address;  ///< The remote's, today.
};

/// What the job's queries need. Their pace is kept in the ledger while the job holds its lock.
ReadContext read_context_of(Job& job);
RecordHistory history_of(Job& job);

using OpenPage = std::function<void(std::vector<OpenChange>&)>;
/// Visits the changes that were open when it began, a page at a time. `visit` may write.
void for_each_open(Ledger& ledger, ReconcilerId id, const OpenPage& visit, const std::function<bool()>& go_on = {});

/// How many deletes and prior versions are queued, up to `most`.
int64_t count_early(Ledger& ledger, ReconcilerId id, int64_t most);

/// The open changes that a stored request carried, in its order, with a gap for each that has closed.
std::vector<std::optional<OpenChange>> open_members(Ledger& ledger, std::span<const IdRange> ids);

/// The entries for these keys, known or not.
std::vector<Entry> load_entries(Ledger& ledger, ReconcilerId id, std::vector<std::string> keys);

}  // namespace settle
