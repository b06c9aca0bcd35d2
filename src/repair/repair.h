#pragma once

#include "inspection/selection.h"
#include "repair/locked_reconciler.h"

namespace settle {

struct RepairOrder {
  Repair repair = Repair::retry;
  Selection selection;
  std::string by;         ///< Who asks, for the record.
  std::string remote_id;  ///< For `ack`.
  bool moved = false;     ///< For `approve`: the new address is the same system.
};

/// Carries out a person's decision, in one transaction. It waits briefly for a run that has the reconciler.
RepairReport repair(const Environment& env, const Reconciler& reconciler, const RepairOrder& order);

/// An empty `by` resumes: it ends a person's pause or, if there is none, the remote's Retry-After.
/// Returns whether anything changed.
bool set_paused(const Environment& env, const Definition& definition, const std::string& by);

}  // namespace settle
