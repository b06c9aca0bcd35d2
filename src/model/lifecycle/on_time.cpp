// What follows from the passing of time, and from edits of the reconciler's settings.

#include <algorithm>

#include "model/lifecycle/moves.h"

namespace settle {
namespace {

using namespace moves;

void give_up_on_answer(Entry& entry, const Context& context) {
  stop_awaiting(entry, context);
  Progress& progress = entry.progress.value();
  progress.state = State::in_doubt;
  progress.due = context.now;
  progress.cause = "it was accepted, and no acknowledgement came within ack_within";
  if (context.policy.of(entry.sending().op).in_doubt != DoubtPolicy::resend) return;
  // A prior version needs no last try, since the remote has said that it received it.
  if (progress.prior) return release_prior(entry, false, context);
  if (!progress.leaving) fail_if_out_of_attempts(progress, context);
}

/// Opens a change that puts a settled record right, whatever a late request has done to it.
void confirm(Entry& entry, const LateRequest& late, const Context& context) {
  RemoteState remote = entry.at_remote();
  if (remote.doubt == 0) remote.doubt = late.content;
  const bool deletes = !entry.seen && context.policy.mode == Mode::mirror;
  const bool resends = entry.is_back_at_before() || (is_put(entry.latest.op) && is_acknowledged(entry.ending));
  if (entry.ending == Ending::skipped || !(deletes || resends)) {
    // Nothing is to be sent now, but the next change must not be taken for a revert.
    entry.before.doubt = remote.doubt;
    return;
  }
  const Op op = deletes ? Op::remove : (remote.acknowledged != 0 ? Op::update : Op::create);
  open_version(entry, op, entry.content(), entry.content_digest(), remote, context);
  Progress& progress = entry.progress.value();
  progress.condition = late.landed ? Condition::none : Condition::confirming;
  progress.cause = late.landed ? "the remote has an older version, or a parent's former id"
                               : "an earlier request got no answer, and may have overwritten it";
}

}  // namespace

Effects apply(Entry& entry, const Advanced& event, const Context& context) {
  Progress& progress = entry.progress.value();
  switch (event.why) {
    case Why::answer_overdue:
      give_up_on_answer(entry, context);
      break;
    case Why::clock_set_back:
      progress.due = progress.awaited_until = context.now + context.policy.of(entry.sending().op).ack_within;
      break;
    case Why::prior_given_up:
      release_prior(entry, false, context);
      break;
    case Why::no_longer_desired:
      close(entry, Ending::withdrawn, context);
      break;
    case Why::must_not_repeat:
      progress.state = State::in_doubt;
      progress.due.reset();
      break;
    default:
      break;
  }
  return {};
}

Effects apply(Entry& entry, const ConfirmationDue& /*event*/, const Context& context) {
  if (!entry.late) return {};
  const Policy& policy = context.policy;
  // No request is given longer than this, so the clock has been set back if one seems to be.
  entry.late->lands_by = std::min(entry.late->lands_by, context.now + policy.longest_landing());
  const LateRequest late = *entry.late;
  const bool time_is_up = late.lands_by <= context.now;
  if (!time_is_up && !late.landed) return {};

  const bool overtaken = late.landed || late.version != entry.sending().id;
  // The remote may ignore the repeat of the version under way as a duplicate, so that cannot serve as the confirmation.
  if (overtaken && entry.is_repeat()) return {};

  if (overtaken && entry.open) {
    entry.before.doubt = entry.before.doubt != 0 ? entry.before.doubt : late.content;
    progress_of(entry, context).earlier_doubt = true;
  } else if (overtaken) {
    confirm(entry, late, context);
  }
  entry.late->landed = false;
  if (time_is_up) entry.late.reset();
  return {};
}

Effects apply(Entry& entry, const ParentLostId& event, const Context& context) {
  const RemoteState remote = entry.at_remote();
  const bool may_be_there = event.content == remote.acknowledged || event.content == remote.doubt ||
                            (event.being_sent && event.content == entry.sending().content);
  if (!may_be_there || context.policy.mode == Mode::once) return {};
  if (entry.open && entry.latest.op == Op::remove) {
    entry.before.doubt = event.content;  // If the row comes back before the delete has gone, it is sent again.
  } else {
    note_wrong_at_remote(entry, entry.latest.id, event.content, context);
  }
  return {};
}

void apply(OpenChange& change, const RulesEdited& /*event*/, const Context& context) {
  if (!change.progress || change.latest.op == Op::none) return;
  Progress& progress = *change.progress;
  if (progress.state == State::invalid && progress.awaited_until) return resume(progress, context);
  const bool was_pushed = context.policy.pulled && progress.state == State::in_doubt;
  const bool had_stopped =
      progress.state == State::failed || !progress.due || progress.condition == Condition::not_found;
  if (had_stopped || was_pushed) revive(progress, context);
}

Effects apply(Entry& entry, const Readdressed& event, const Context& context) {
  const bool was_given = entry.request() != 0 || entry.perhaps_applied();
  if (!event.other_system && !was_given) return {};
  const Version* unanswered = unresolved(entry);
  // If this is the same system after all, sending again would break the promise of `hold` and `probe`.
  const bool stays_in_doubt = !event.other_system && unanswered != nullptr && !context.policy.pulled &&
                              context.policy.of(unanswered->op).in_doubt != DoubtPolicy::resend;
  const bool wanted =
      entry.open ? is_put(entry.latest.op) && !entry.is_leaving() : entry.seen && entry.ending != Ending::skipped;
  const ChangeId content = entry.content();
  const Digest digest = entry.content_digest();
  const Progress old = entry.progress.value_or(Progress{});
  entry.before = {};
  entry.progress.reset();
  if (event.other_system) entry.late.reset();
  if (entry.open && entry.latest.op == Op::none && !old.leaving) {
    set_invalid(entry.progress.emplace(Progress{.since = old.since}), old.cause);
    return {.remote_id = ""};
  }
  if (entry.open || entry.ending != Ending::skipped) entry.ending = Ending::withdrawn;
  entry.open = false;
  if (!wanted) return {.remote_id = ""};

  // The new address gets a new version, so that an answer from the old address cannot be taken for one about it.
  open_version(entry, Op::create, content, digest, {}, context);
  if (entry.seen) entry.seen = digest;  // In `once` mode the row may have changed since, which the next scan will see.
  const Context of_new_version{context.policy, context.now, context.now};
  if (outlasts_versions(old.guard)) progress_of(entry, of_new_version).guard = old.guard;
  if (stays_in_doubt) {
    Progress& progress = progress_of(entry, of_new_version);
    progress.state = State::in_doubt;
    progress.cause = "it was perhaps applied before the address changed";
    progress.unanswered_since = old.unanswered_since;
    progress.doubt = content;
  }
  return {.remote_id = ""};
}

}  // namespace settle
