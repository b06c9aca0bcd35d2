#pragma once

#include "interfaces/environment.h"
#include "queue/records.h"

// What a run settles before it scans: things that have happened to a reconciler since the last run. Each function here
// needs the reconciler's lock, and keeps `state` as the ledger has it.
namespace settle {

/// Enrols the reconciler if it is new, takes its lock, and then reads `state`. Null if another command has the lock.
std::unique_ptr<LedgerLock> lock_reconciler(Ledger& ledger, const std::string& name, Right right,
                                            ReconcilerState& state);

/// Puts in doubt whatever a dead run may have sent.
void recover(const Environment& env, const ReconcilerState& state, const Policy& policy);

/// The guard that holds all of a reconciler that sends to `address` today, if any does.
Guard whole_hold(LedgerReader& ledger, const Project& project, const ReconcilerState& state, std::string_view address);

/// Whether the next scan must be full, whatever the source's cursor says. Ask before `state.hold` is brought up to
/// date.
bool must_scan_in_full(const Project& project, const Reconciler& reconciler, Records& records,
                       const ReconcilerState& state, std::string_view address);

/// Makes `address` the one that requests go to, unless that holds the reconciler. Changes that went to an earlier
/// address, and were not acknowledged there, go again.
void follow_address(const Environment& env, Records& records, ReconcilerState& state, const std::string& address);

/// Stores `address` as the one that requests go to from now on.
void begin_address(Write& write, ReconcilerState& state, const std::string& address);

/// After an edit of the definition, gives what had stopped a new budget, and judges the stored replies of open records
/// again. Returns what those replies acknowledge.
Counts follow_edit(const Environment& env, const Reconciler& reconciler, Records& records, Remote& remote,
                   ReconcilerState& state);

/// Has the children of a record sent again, if that record's remote id has been forgotten or replaced.
void follow_lost_ids(const Environment& env, const Reconciler& reconciler, Records& records);

/// Opens a change for each settled record that a late request has overwritten, or may have.
void confirm_late_requests(const Environment& env, Records& records, RunId run);

/// Whether any of these, or recovery from a dead run, could alter what a scan finds to be open.
bool has_catching_up(const Reconciler& reconciler, Records& records, const ReconcilerState& state,
                     std::string_view address, Time now);

}  // namespace settle
