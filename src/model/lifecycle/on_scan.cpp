// What follows from a scan, and from the checks that a run makes before it sends.

#include "model/lifecycle/moves.h"

namespace settle {
namespace {

using namespace moves;

Guard guard_for(const Entry& entry, const Scanned& scan) {
  if (scan.reason == Reason::removed) return scan.holds.deletes;
  const Guard earlier = entry.progress ? entry.progress->guard : Guard::none;
  if (outlasts_versions(earlier) && !scan.redefined) return earlier;
  return scan.reason == Reason::created || scan.reason == Reason::updated ? scan.holds.puts : Guard::none;
}

void open_change(Entry& entry, Op op, const Scanned& scan, const Context& context) {
  const Guard guard = guard_for(entry, scan);
  open_version(entry, op, context.new_id, scan.seen.value_or(0), entry.at_remote(), context);
  const Context of_new_version{context.policy, context.now, context.now};
  if (guard != Guard::none) progress_of(entry, of_new_version).guard = guard;
  if (!scan.problem.empty()) set_invalid(progress_of(entry, of_new_version), scan.problem);
}

/// The record is no longer desired, but its last request must be resolved before the change can be withdrawn.
void leave_later(Progress& progress, const Context& context) {
  progress.leaving = true;
  if (progress.state != State::invalid) return;
  progress.guard = Guard::none;
  progress.attempts = 0;
  progress.cause = "it is no longer desired, but was perhaps applied";
  resume(progress, context);
}

void withdraw(Entry& entry, Guard guard, const Context& context) {
  if (guard == Guard::none) return close(entry, Ending::withdrawn, context);
  Progress& progress = progress_of(entry, context);
  progress.leaving = true;
  if (progress.guard == Guard::none) progress.guard = guard;
}

}  // namespace

Effects apply(Entry& entry, const Scanned& event, const Context& context) {
  std::optional<Digest> seen = event.seen;
  switch (event.reason) {
    case Reason::created:
    case Reason::updated:
    case Reason::refreshed:
    case Reason::removed:
    case Reason::invalid:
      open_change(entry, op_for(event.reason).value(), event, context);
      break;
    case Reason::reverted:
      close(entry, Ending::withdrawn, context);
      break;
    case Reason::withdrawn:
      withdraw(entry, event.holds.withdrawals, context);
      break;
    case Reason::leaving:
      leave_later(entry.progress.value(), context);
      break;
    case Reason::reappeared:
      entry.progress.value().leaving = false;
      if (!outlasts_versions(entry.progress->guard)) entry.progress->guard = Guard::none;
      seen = entry.latest.digest;  // The row may differ from the open change, and later scans must notice that.
      break;
    case Reason::under_way:
      seen = entry.seen;  // So later scans look at the row again.
      break;
    case Reason::unchanged:
      // A skip ends when the row changes, also if it changes back to what the remote holds.
      if (entry.ending == Ending::skipped && seen && seen != entry.latest.digest) entry.ending = Ending::withdrawn;
      break;
  }
  entry.seen = seen;
  return {};
}

void apply(OpenChange& change, const TwinChecked& event, const Context& context) {
  Progress& progress = progress_of(change, context);
  if (progress.approved || (progress.guard != Guard::none && progress.guard != Guard::letter_case)) return;
  progress.guard = event.has_twin ? Guard::letter_case : Guard::none;
}

Effects apply(Entry& entry, const FoundUnfit& event, const Context& context) {
  if (!entry.open) return {};
  Progress& progress = progress_of(entry, context);
  const Op op = entry.sending().op;
  if (event.probe && progress.state == State::awaiting) {
    if (progress.due <= context.now) apply(entry, Advanced{Why::answer_overdue}, context);
  } else if (event.probe && progress.condition == Condition::confirming) {
    progress.condition = Condition::none;
  } else if (event.probe && progress.condition == Condition::not_found) {
    refuse(progress);
  } else if (progress.prior && context.policy.of(op).in_doubt == DoubtPolicy::resend) {
    release_prior(entry, false, context);  // The latest version may well have what the prior one lacks.
  } else if (!event.probe && op == Op::remove && context.policy.can_probe && progress.attempts == 0) {
    // Most likely the delete lacks a remote id. The probe may give that, or find that there is nothing to delete.
    progress.condition = Condition::confirming;
    progress.attempts = 1;
  } else {
    set_invalid(progress, event.why);
  }
  return {};
}

void apply(OpenChange& change, const Obstructed& event, const Context& context) {
  const auto& obstacle = event.obstacle;
  if (!obstacle && !change.progress) return;
  Progress& progress = progress_of(change, context);
  const bool was_blocked = progress.condition == Condition::blocked;
  const bool blocked = obstacle && obstacle->needs_person;
  if (blocked || was_blocked) progress.condition = blocked ? Condition::blocked : Condition::none;
  // For a change in doubt, the reason for the doubt says more than an ordinary wait would.
  if (blocked || was_blocked || (obstacle && progress.state == State::waiting))
    progress.cause = obstacle ? obstacle->cause : "";
}

}  // namespace settle
