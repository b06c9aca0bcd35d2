// What follows from a person's orders: the repair commands, `audit` and `undo`.

#include "model/lifecycle/moves.h"

namespace settle {
namespace {

using namespace moves;

constexpr const char* not_open = "not open";
constexpr const char* invalid_row = "invalid, which only a correction at the source cures";

Effects object(const char* objection) { return {.objection = objection}; }

Effects with_remote_id(std::string_view remote_id) {
  return remote_id.empty() ? Effects{} : Effects{.remote_id = std::string(remote_id)};
}

/// Why a person cannot have an open change sent. Null if they can.
const char* why_unsendable(const Entry& entry) {
  if (entry.state() == State::held) return "held; `settle approve` decides that";
  return entry.latest.op == Op::none && entry.state() == State::invalid ? invalid_row : nullptr;
}

Effects retry(Entry& entry, std::string_view remote_id, const Context& context) {
  if (!entry.open) return object("not open; `settle resend` sends a settled record again");
  if (const char* objection = why_unsendable(entry)) return object(objection);
  stop_awaiting(entry, context);
  Progress& progress = progress_of(entry, context);
  revive(progress, context);
  // Where no run may repeat a request, this order is the person's word that it can go again.
  if (next(entry, context.policy, {.now = context.now}).why == Why::must_not_repeat) progress.state = State::waiting;
  return with_remote_id(remote_id);
}

Effects resend(Entry& entry, const Context& context) {
  if (const char* objection = entry.open ? why_unsendable(entry) : nullptr) return object(objection);
  const bool undelivered = entry.open || entry.ending == Ending::skipped;
  const bool deleting = entry.latest.op == Op::remove && context.policy.mode == Mode::mirror && undelivered;
  if (!(entry.open && !entry.is_leaving()) && !entry.seen && !deleting) return object("no longer desired");
  if (undelivered && entry.latest.op == Op::none) return object(invalid_row);
  const ChangeId content = entry.content();
  const Digest digest = entry.content_digest();
  // An accepted request is outstanding, so the new version waits for its answer.
  if (entry.open && entry.state() != State::awaiting) close(entry, Ending::superseded, context);
  const RemoteState remote = entry.at_remote();
  const bool there = remote.acknowledged != 0;
  open_version(entry, deleting ? Op::remove : (there ? Op::update : Op::create), content, digest, remote, context);
  // The person doubts that the remote has the record, so a return to the acknowledged value must not cancel this.
  if (there && entry.before.doubt == 0) entry.before.doubt = entry.before.acknowledged;
  return {};
}

Effects skip(Entry& entry, const Context& context) {
  if (!entry.open) return object(not_open);
  close(entry, entry.is_leaving() ? Ending::withdrawn : Ending::skipped, context);
  return {};
}

Effects ack(Entry& entry, std::string_view remote_id, const Context& context) {
  if (!entry.open)
    return !remote_id.empty() && entry.at_remote().acknowledged != 0 ? with_remote_id(remote_id) : object(not_open);
  if (entry.sending().op == Op::none) return object(invalid_row);
  if (entry.sending().op == Op::remove && !remote_id.empty())
    return object("to be deleted; `settle retry` with --remote-id gives the delete that id");
  return acknowledge(entry, Ending::manual, remote_id, context);
}

Effects baseline(Entry& entry, const Context& context) {
  if (!entry.open) return object(not_open);
  if (entry.latest.op == Op::none) return object(invalid_row);
  if (entry.latest.op == Op::remove || entry.is_leaving())
    return object("no longer desired; `settle approve` or `settle skip` decides that");
  close(entry, Ending::baseline, context);
  return {.acknowledged = Ending::baseline, .acknowledged_version = entry.latest};
}

Effects approve(Entry& entry, const Context& context) {
  if (!entry.progress) return object("not held");
  Progress& progress = *entry.progress;
  if (entry.state() != State::held) {
    if (entry.latest.op != Op::remove || progress.condition != Condition::blocked) return object("not held");
    progress.approved = true;  // The record is deleted although others still need it.
    progress.condition = Condition::none;
    progress.cause.clear();
    return {};
  }
  progress.approved = progress.guard == Guard::letter_case;
  progress.guard = Guard::none;
  if (!progress.leaving) return {};
  if (progress.state == State::failed || !progress.unanswered_since) {
    close(entry, Ending::withdrawn, context);
  } else if (progress.state == State::invalid) {
    resume(progress, context);
  }
  return {};
}

/// Has a record sent that an audit found to be missing or different. Returns the objection, if there is one.
const char* send_again(Entry& entry, const Audited& audit, const Context& context) {
  const bool there = audit.found == Audited::Found::different;
  if (!entry.open && !audit.repair) return "different; --repair sends it";
  if (!entry.open && entry.ending == Ending::skipped) return "skipped; `settle resend` sends it";
  if (!entry.open && context.policy.mode == Mode::once && (there || entry.latest.digest != audit.digest))
    return "changed since its one delivery";
  if (entry.open && (entry.state() == State::awaiting || entry.sending().id != entry.latest.id))
    return "its last request is unanswered";
  if (!entry.open) open_version(entry, Op::update, entry.content(), audit.digest, entry.at_remote(), context);
  // What the remote holds is no version of ours, so a return to an earlier value must not cancel this.
  const ChangeId content = entry.before.acknowledged != 0 ? entry.before.acknowledged : entry.latest.content;
  entry.before = there ? RemoteState{content, entry.before.digest, content} : RemoteState{};
  entry.latest.op = there ? Op::update : Op::create;
  if (audit.repair && entry.progress && entry.state() != State::invalid)
    entry.progress = Progress{.guard = entry.progress->guard, .since = entry.progress->since, .due = context.now};
  return nullptr;
}

}  // namespace

Effects apply(Entry& entry, const Repaired& event, const Context& context) {
  switch (event.repair) {
    case Repair::retry:
      return retry(entry, event.remote_id, context);
    case Repair::resend:
      return resend(entry, context);
    case Repair::skip:
      return skip(entry, context);
    case Repair::ack:
      return ack(entry, event.remote_id, context);
    case Repair::baseline:
      return baseline(entry, context);
    case Repair::approve:
      return approve(entry, context);
  }
  return {};
}

Effects apply(Entry& entry, const Audited& event, const Context& context) {
  if (entry.seen != event.digest || (entry.open && entry.latest.digest != event.digest))
    return object("its row changed during the audit, or an earlier version is under way");
  const bool once = context.policy.mode == Mode::once;
  const bool there = event.found != Audited::Found::missing;
  Effects effects;
  if (!event.remote_id.empty()) effects.remote_id = event.remote_id;

  if (there && !event.findable && !once && entry.open) {
    progress_of(entry, context).guard = Guard::spelling;
  } else if (entry.open && (event.found == Audited::Found::same || (once && there && event.adopt))) {
    close(entry, Ending::adopted, context);
    effects.acknowledged = Ending::adopted;
    effects.acknowledged_version = entry.latest;
  } else if (event.found == Audited::Found::same) {
    if (!effects.remote_id) effects.objection = "already settled";
  } else if (there && !event.findable) {
    effects.objection = "the remote spells its key otherwise, so it might be made twice";
  } else {
    effects.objection = send_again(entry, event, context);
    if (!there && effects.objection == nullptr) effects.remote_id = "";
  }
  return effects;
}

Effects apply(Entry& entry, const Undone& event, const Context& /*context*/) {
  const bool is_latest = entry.latest.id == event.change;
  if (!is_latest && !entry.open) entry.before = entry.at_remote();
  if (event.row_removed) entry.before = {};
  if (!is_latest) entry.before.doubt = entry.before.acknowledged;
  if (entry.open && !is_latest) return {};  // A later version is open, and will still be sent.
  entry.open = false;
  entry.ending = Ending::skipped;
  entry.progress.reset();
  return {};
}

}  // namespace settle
