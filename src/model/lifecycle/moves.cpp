#include "model/lifecycle/moves.h"

#include <algorithm>
#include <utility>

namespace settle::moves {
namespace {

/// Whether the remote needs nothing more, given that it holds `entry.before`.
bool is_in_step(const Entry& entry, const Policy& policy) {
  if (entry.before.doubt != 0) return false;
  const bool there = entry.before.acknowledged != 0;
  if (entry.latest.op == Op::remove) return !there;
  return there && (policy.mode == Mode::once || entry.before.digest == entry.latest.digest);
}

/// A delete that follows a late request may find nothing to delete, and its confirmation needs the remote id.
bool follows_late_request(const Entry& entry, Op op) { return op == Op::remove && entry.late; }

/// The progress of a newer version that must wait for `prior`.
Progress behind(const Version& prior, Progress progress, const Context& context) {
  progress.prior = prior;
  progress.guard = Guard::none;
  if (progress.condition != Condition::sent_once) progress.condition = Condition::none;
  progress.leaving = progress.approved = false;
  if (progress.state == State::invalid) resume(progress, context);
  if (progress.state != State::awaiting) progress.due = context.now;
  return progress;
}

}  // namespace

Progress& progress_of(OpenChange& change, const Context& context) {
  if (!change.progress) change.progress = Progress{.since = context.found_at, .due = context.found_at};
  return *change.progress;
}

void open_version(Entry& entry, Op op, ChangeId content, Digest digest, const RemoteState& remote,
                  const Context& context) {
  const bool earlier_doubt = remote.doubt != 0 || follows_late_request(entry, op);
  if (const Version* prior = unresolved(entry)) {
    entry.progress = behind(*prior, entry.progress.value(), context);
  } else if (entry.open || earlier_doubt || !is_put(op)) {
    const Time since = entry.open ? progress_of(entry, context).since : context.now;
    entry.progress = Progress{.since = since, .due = context.now, .earlier_doubt = earlier_doubt};
  }
  if (op == Op::remove && remote.acknowledged != 0) content = remote.acknowledged;
  if (op == Op::remove && remote.doubt != 0) content = remote.doubt;
  // If borrowed content is not the row's after all, the next scan must notice the difference.
  if (is_put(op) && entry.seen && context.policy.mode != Mode::once) entry.seen = digest;
  entry.latest = {context.new_id, entry.latest.number + (op == Op::none ? 0 : 1), op, content, digest};
  if (!entry.known()) entry.origin = context.new_id;
  entry.before = remote;
  entry.open = true;
  entry.ending = Ending::remote;
}

void close(Entry& entry, Ending ending, const Context& context) {
  stop_awaiting(entry, context);
  entry.before = entry.at_remote();
  entry.open = false;
  entry.ending = ending;
  entry.progress.reset();
}

Effects acknowledge(Entry& entry, Ending ending, std::string_view remote_id, const Context& context) {
  const Version sent = entry.sending();
  Effects effects{.acknowledged = ending, .acknowledged_version = sent};
  if (sent.op != Op::remove && !remote_id.empty()) effects.remote_id = remote_id;
  const bool will_be_confirmed = entry.late && entry.late->version != sent.id;
  if (sent.op == Op::remove && !will_be_confirmed) effects.remote_id = "";
  if (sent.id == entry.latest.id) {
    const std::optional<Progress> old = std::exchange(entry.progress, {});
    entry.open = false;
    entry.ending = ending;
    // The remote turns out to have a record that was about to be withdrawn. So a delete follows, under the same guard.
    if (old && old->leaving && context.policy.mode == Mode::mirror) {
      open_version(entry, Op::remove, sent.content, 0, entry.at_remote(), context);
      entry.progress.value().guard = old->guard;
    }
  } else {
    release_prior(entry, true, context);
  }
  return effects;
}

void release_prior(Entry& entry, bool acknowledged, const Context& context) {
  if (!acknowledged) stop_awaiting(entry, context);
  const Progress old = entry.progress.value();
  const Version prior = old.prior.value();
  const RemoteState applied = prior.op == Op::remove ? RemoteState{} : RemoteState{prior.content, prior.digest};
  entry.before = acknowledged ? applied : entry.at_remote();
  entry.progress = Progress{.guard = old.guard,
                            .since = old.since,
                            .due = context.now,
                            .earlier_doubt = entry.before.doubt != 0 || follows_late_request(entry, entry.latest.op),
                            .approved = old.approved};
  if (entry.latest.op == Op::none)
    set_invalid(*entry.progress, old.state == State::invalid ? old.cause : "its row was invalid when it was last read");
  if (is_put(entry.latest.op)) entry.latest.op = entry.before.acknowledged != 0 ? Op::update : Op::create;
  if (old.leaving || is_in_step(entry, context.policy)) close(entry, Ending::withdrawn, context);
}

void note_late_request(Entry& entry, const Version& sent, Time from, const Context& context) {
  const Policy& policy = context.policy;
  // Under `hold` a person has the last word, and in `once` mode no newer version exists that the request could undo.
  if (policy.lands_within == 0s || policy.mode == Mode::once || policy.of(sent.op).in_doubt == DoubtPolicy::hold)
    return;
  const Time lands_by = from + policy.lands_within;
  if (!entry.late) entry.late = LateRequest{sent.id, sent.content, lands_by};
  entry.late->version = std::min(entry.late->version, sent.id);
  entry.late->lands_by = std::max(entry.late->lands_by, lands_by);
  if (entry.open && sent.id != entry.sending().id) progress_of(entry, context).earlier_doubt = true;
}

void note_wrong_at_remote(Entry& entry, ChangeId version, ChangeId content, const Context& context) {
  const LateRequest earlier = entry.late.value_or(LateRequest{.version = version, .lands_by = context.now});
  entry.late = {std::min(earlier.version, version), content, earlier.lands_by, true};
  if (entry.open) progress_of(entry, context).earlier_doubt = true;
}

void stop_awaiting(Entry& entry, const Context& context) {
  if (!entry.progress || !entry.progress->awaited_until) return;
  const Time until = *entry.progress->awaited_until;
  if (until + context.policy.lands_within > context.now) note_late_request(entry, entry.sending(), until, context);
  entry.progress->awaited_until.reset();
  entry.progress->condition = Condition::none;
  entry.progress->holder.clear();
}

void resume(Progress& progress, const Context& context) {
  progress.state = progress.awaited_until ? State::awaiting : State::in_doubt;
  progress.due = progress.awaited_until.value_or(context.now);
}

void revive(Progress& progress, const Context& context) {
  const bool pulled = context.policy.pulled;
  progress.state = progress.unanswered_since && !pulled ? State::in_doubt : State::waiting;
  // A pull reads the queue in the order of leases, and stops at the first that still runs. So this goes to the front.
  if (pulled) progress.last_tried = 0;
  if (pulled) progress.request = 0;
  if (progress.condition == Condition::not_found) progress.condition = Condition::none;
  progress.attempts = 0;
  progress.due = context.now;
}

void refuse(Progress& progress) {
  progress.state = State::failed;
  progress.due.reset();
  progress.unanswered_since.reset();
  progress.awaited_until.reset();
  progress.holder.clear();
}

void set_invalid(Progress& progress, std::string_view cause) {
  progress.state = State::invalid;
  progress.condition = Condition::none;
  progress.cause = cause;
  progress.due.reset();
}

void fail_if_out_of_attempts(Progress& progress, const Context& context) {
  if (progress.attempts < context.policy.retry.attempts) return;
  progress.state = State::failed;
  progress.due = context.now + longest_backoff;
}

}  // namespace settle::moves
