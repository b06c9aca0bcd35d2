// What follows from the remote's word: a reply to a request or a probe, a pull, or an answer that comes later.

#include "model/lifecycle/moves.h"

namespace settle {
namespace {

using namespace moves;

constexpr const char* not_awaited = "it does not count, since it names only the key, and that version was not awaited";

Effects ignore(const char* why) { return {.answer = AnswerResult::stale, .objection = why}; }

/// Whether `version` is the one that the entry is trying to deliver.
bool is_current(const Entry& entry, ChangeId version) { return entry.open && entry.sending().id == version; }

/// Whether the reply leaves it open what became of the request.
bool says_nothing(Outcome outcome) { return outcome == Outcome::in_doubt || outcome == Outcome::unconfirmed; }

bool was_refused(const Progress& progress) { return progress.state == State::failed && !progress.due; }

void mark_perhaps_applied(Progress& progress, const Version& sent, Time sent_at) {
  progress.doubt = sent.content;
  if (!progress.unanswered_since) progress.unanswered_since = sent_at;
}

void await_answer(OpenChange& change, Time sent_at, const Context& context) {
  Progress& progress = progress_of(change, context);
  if (progress.condition != Condition::sent_once) progress.condition = Condition::none;
  mark_perhaps_applied(progress, change.sending(), sent_at);
  progress.state = State::awaiting;
  progress.due = progress.awaited_until = context.now + context.policy.of(change.sending().op).ack_within;
}

void try_later(Progress& progress, State state, const Replied& reply, const Context& context) {
  progress.state = state;
  progress.awaited_until.reset();
  progress.due = reply.answered_at + backoff(context.policy.retry.backoff, progress.attempts, reply.request);
}

void put_in_doubt(Progress& progress, const Replied& reply, const Context& context) {
  mark_perhaps_applied(progress, reply.sent, reply.sent_at);
  try_later(progress, State::in_doubt, reply, context);
  progress.rests = reply.verdict.outcome == Outcome::unconfirmed;
  const DoubtPolicy in_doubt = context.policy.of(reply.sent.op).in_doubt;
  if (in_doubt == DoubtPolicy::hold) progress.due.reset();
  if (in_doubt == DoubtPolicy::resend && !reply.probe) fail_if_out_of_attempts(progress, context);
}

/// A delete got a 404 that may only show a mistyped route. The probe is asked, if there is one.
void doubt_the_route(Progress& progress, const Context& context) {
  progress.condition = Condition::not_found;
  if (!context.policy.can_probe) return;
  progress.state = State::waiting;
  progress.due = context.now;
  progress.last_tried = progress.request = 0;  // A run comes back to a change that looks untried.
}

/// The remote has applied a version that the entry had given up on, or had moved on from.
Effects acknowledge_past_version(Entry& entry, const Version& version, Ending ending, std::string_view remote_id,
                                 const Context& context) {
  const bool is_latest = version.id == entry.latest.id;
  const RemoteState remote = entry.at_remote();
  Effects effects{.acknowledged = ending, .acknowledged_version = version};
  if (is_put(version.op) && !remote_id.empty()) effects.remote_id = remote_id;
  effects.keeps_known_remote_id = remote.acknowledged != 0;

  // A create has made the record, unless a delete may have been sent since.
  const bool no_delete_since = context.policy.mode != Mode::mirror || version.number + 1 >= entry.latest.number;
  const bool latest_may_have_gone = entry.open ? unresolved(entry) != nullptr : is_acknowledged(entry.ending);
  if (is_latest) {
    entry.ending = ending;
  } else if (is_put(version.op) && remote.acknowledged == 0 && no_delete_since && !latest_may_have_gone) {
    entry.before = {.acknowledged = version.content, .doubt = version.content};  // Its digest is no longer known.
    if (entry.open && entry.latest.op == Op::create) entry.latest.op = Op::update;
    if (entry.open && context.policy.mode == Mode::once) close(entry, Ending::withdrawn, context);
  }

  const bool is_as_desired =
      is_latest &&
      (version.op == Op::remove ? !entry.seen
                                : entry.seen == version.digest || (!entry.seen && context.policy.mode != Mode::mirror));
  if (!is_as_desired && context.policy.mode != Mode::once)
    note_wrong_at_remote(entry, version.id, version.content, context);
  return effects;
}

/// A prior version stops standing in the way once it is known not to be applied, or has had its last try.
bool is_resolved(const Progress& progress, const Replied& reply, bool spent_attempt, const Policy& policy) {
  if (progress.state == State::awaiting) return false;
  if (progress.state == State::failed) return true;
  if (reply.verdict.outcome == Outcome::conflict) return false;
  return progress.state == State::waiting ||
         (spent_attempt && policy.of(reply.sent.op).in_doubt == DoubtPolicy::resend);
}

/// Moves `progress` on by a verdict that is neither an acknowledgement, nor about the remote or the batch as a whole.
void take_verdict(Entry& entry, const Replied& reply, const Context& context) {
  Progress& progress = entry.progress.value();
  switch (reply.verdict.outcome) {
    case Outcome::accepted:
      if (progress.doubt == 0) progress.condition = Condition::sent_once;
      return await_answer(entry, reply.sent_at, context);
    case Outcome::refused:
      refuse(progress);
      if (reply.verdict.not_found && !progress.prior) doubt_the_route(progress, context);
      return;
    case Outcome::retry:
    case Outcome::conflict: {
      const bool in_doubt = progress.unanswered_since && progress.state != State::waiting;
      try_later(progress, in_doubt ? State::in_doubt : State::waiting, reply, context);
      return fail_if_out_of_attempts(progress, context);
    }
    case Outcome::absent:
      progress.state = State::waiting;
      progress.due = context.now;
      progress.last_tried = progress.request;  // The probe does not count as this run's try.
      if (!progress.leaving) fail_if_out_of_attempts(progress, context);
      return;
    default:
      return put_in_doubt(progress, reply, context);
  }
}

/// Handles a probe that has not acknowledged a change which is awaited, is being confirmed or got a 404. Returns false
/// if the probe was about a doubt instead, so that its verdict must still be taken.
bool took_probe_of_no_doubt(Entry& entry, const Replied& reply, const Context& context) {
  Progress& progress = entry.progress.value();
  if (progress.state == State::awaiting) {
    // What was accepted may just not have been processed yet.
    progress.last_tried = reply.request;
    if (progress.due > context.now) return true;
    const bool had_prior = progress.prior.has_value();
    apply(entry, Advanced{Why::answer_overdue}, context);
    if (!entry.open || had_prior != entry.progress.value().prior.has_value()) return true;
    if (context.policy.of(reply.sent.op).in_doubt == DoubtPolicy::probe) return false;
    entry.progress->last_tried = entry.progress->request;  // The probe does not count as this run's try.
    return true;
  }
  if (progress.condition == Condition::confirming) {
    progress.condition = Condition::none;
    return true;
  }
  if (progress.condition == Condition::not_found) refuse(progress);
  return was_refused(progress);
}

Effects on_current_version(Entry& entry, const Replied& reply, const Context& context) {
  const Verdict& verdict = reply.verdict;
  const Outcome outcome = verdict.outcome;
  if (outcome == Outcome::acknowledged) {
    // A probe may have found the work of an earlier request, while the accepted one is still being processed.
    if (reply.probe) stop_awaiting(entry, context);
    return acknowledge(entry, Ending::remote, verdict.remote_id, context);
  }

  Progress& progress = progress_of(entry, context);
  if (!reply.probe) progress.request = reply.request;
  if (outcome == Outcome::pause || outcome == Outcome::halve || outcome == Outcome::singly) {
    progress.last_tried = reply.request;
    if (outcome != Outcome::pause || progress.state == State::waiting) progress.cause = verdict.detail;
    if (outcome == Outcome::singly) progress.doubt = reply.sent.content;
    return {};
  }
  if (reply.probe && took_probe_of_no_doubt(entry, reply, context)) return {};

  progress.last_tried = reply.request;
  progress.rests = false;
  if (!reply.probe) ++progress.attempts;
  // A request leaves only while its change is neither refused nor awaited. So such a state comes from an answer that
  // overtook this reply, and the answer stands.
  if (was_refused(progress) || (progress.state == State::awaiting && says_nothing(outcome))) {
    if (says_nothing(outcome) || outcome == Outcome::accepted) progress.doubt = reply.sent.content;
    return {};
  }
  progress.cause = verdict.detail;
  progress.condition = Condition::none;
  take_verdict(entry, reply, context);
  if (progress.prior && is_resolved(progress, reply, !reply.probe, context.policy))
    release_prior(entry, false, context);
  if (outcome != Outcome::accepted || verdict.remote_id.empty()) return {};
  return {.remote_id = verdict.remote_id};
}

/// The only request for the version that goes next was refused, so that version was not applied.
void clear_doubt(Entry& entry) {
  Progress& progress = entry.progress.value();
  progress.doubt = 0;
  // A version that waits behind a create has taken over the doubt about it.
  if (progress.prior && progress.prior->op == Op::create && !progress.earlier_doubt) entry.before.doubt = 0;
}

/// For an answer that names the version which the entry is trying to deliver.
Effects on_current_version(Entry& entry, const Answered& answer, const Context& context) {
  const Verdict& verdict = answer.verdict;
  const bool is_prior = answer.about.id != entry.latest.id;
  const bool was_sent_once = entry.progress && entry.progress->condition == Condition::sent_once;
  if (verdict.outcome == Outcome::refused && was_sent_once) clear_doubt(entry);
  Effects effects;
  if (verdict.outcome == Outcome::acknowledged) {
    effects = acknowledge(entry, answer.ending, verdict.remote_id, context);
  } else if (Progress& progress = progress_of(entry, context); verdict.outcome == Outcome::refused && is_prior) {
    progress.awaited_until.reset();
    release_prior(entry, false, context);
  } else if (progress.state == State::invalid || was_refused(progress)) {
    effects.answer = AnswerResult::repeat;
  } else if (verdict.outcome == Outcome::refused) {
    progress.cause = verdict.detail;
    progress.condition = Condition::none;
    refuse(progress);
  } else {
    // A note of progress begins the wait afresh.
    if (context.policy.pulled) apply(entry, Offered{answer.client, answer.lease}, context);
    progress.cause = context.policy.pulled ? progress.cause + ": " + verdict.detail : verdict.detail;
    await_answer(entry, context.now, context);
    if (!verdict.remote_id.empty()) effects.remote_id = verdict.remote_id;
  }
  if (is_prior) effects.answer = AnswerResult::stale;
  return effects;
}

Effects on_past_version(Entry& entry, const Answered& answer, const Context& context) {
  const Verdict& verdict = answer.verdict;
  const bool is_latest = answer.about.id == entry.latest.id && !entry.open;
  const bool is_settled = is_latest && is_acknowledged(entry.ending);
  if (verdict.outcome != Outcome::acknowledged)
    return {.answer = verdict.outcome == Outcome::accepted && is_settled ? AnswerResult::repeat : AnswerResult::stale};
  if (is_settled || answer.acknowledged_before) {
    Effects effects{.answer = entry.open ? AnswerResult::stale : AnswerResult::repeat};
    // A late create may have made the record again, under an id that the delete which confirms it will need.
    const bool delete_follows = entry.latest.op == Op::remove && is_put(answer.about.op) && entry.late;
    if ((is_put(entry.latest.op) || delete_follows) && !verdict.remote_id.empty())
      effects.remote_id = verdict.remote_id;
    effects.keeps_known_remote_id = !delete_follows;
    return effects;
  }
  if (answer.by_key_alone) return ignore(not_awaited);
  Effects effects = acknowledge_past_version(entry, answer.about, answer.ending, verdict.remote_id, context);
  if (!is_latest) effects.answer = AnswerResult::stale;
  return effects;
}

}  // namespace

bool needs_whole_entry(const OpenChange& change, const Replied& event) {
  if (needs_whole_entry(change, Answered{event.sent, event.verdict}) || says_nothing(event.verdict.outcome))
    return true;
  if (event.verdict.outcome == Outcome::acknowledged) return event.probe && change.state() == State::awaiting;
  return event.repeat || change.state() == State::awaiting;
}

bool needs_whole_entry(const OpenChange& change, const Answered& event) {
  if (event.about.id != change.latest.id || event.ending != Ending::remote) return true;
  if (!change.progress) return false;
  const Progress& progress = *change.progress;
  return progress.prior || progress.leaving ||
         (change.latest.op == Op::remove && (progress.earlier_doubt || progress.approved));
}

Effects apply(Entry& entry, const Replied& event, const Context& context) {
  const Verdict& verdict = event.verdict;
  if (!event.probe) {
    // A 409 or a 202 to a repeat says nothing about the first request, which may still land.
    if (says_nothing(verdict.outcome) || (event.repeat && verdict.outcome == Outcome::conflict))
      note_late_request(entry, event.sent, context.now, context);
    if (event.repeat && verdict.outcome == Outcome::accepted)
      note_late_request(entry, event.sent, context.now + context.policy.of(event.sent.op).ack_within, context);
  }
  if (is_current(entry, event.sent.id)) {
    Effects effects = on_current_version(entry, event, context);
    // A probe that finds what is to be deleted may say what the remote calls it.
    if (verdict.outcome == Outcome::absent && !verdict.remote_id.empty()) effects.remote_id = verdict.remote_id;
    return effects;
  }
  if (verdict.outcome != Outcome::acknowledged) return {};
  return on_past_version(
      entry, {.about = event.sent, .verdict = verdict, .acknowledged_before = event.acknowledged_before}, context);
}

Effects apply(Entry& entry, const Answered& event, const Context& context) {
  if (event.elsewhere) return ignore("it does not count, since that version went to another address");
  if (!is_current(entry, event.about.id)) return on_past_version(entry, event, context);
  // An answer by key alone may be a second copy of the answer to an earlier version.
  if (event.by_key_alone && !(entry.progress && entry.progress->awaited_until)) {
    const bool again = event.verdict.outcome == Outcome::refused && entry.progress && was_refused(*entry.progress);
    return again ? Effects{.answer = AnswerResult::repeat} : ignore(not_awaited);
  }
  return on_current_version(entry, event, context);
}

void apply(OpenChange& change, const Offered& event, const Context& context) {
  await_answer(change, context.now, context);
  Progress& progress = change.progress.value();
  progress.request = progress.last_tried = event.lease;
  progress.holder = event.client;
  progress.cause = "offered to " + progress.holder;
}

Effects apply(Entry& entry, const DeleteRouteProved& /*event*/, const Context& context) {
  if (!entry.open || !entry.progress || entry.progress->condition != Condition::not_found) return {};
  return acknowledge(entry, Ending::remote, {}, context);
}

const Verdict& crash_verdict() {
  static const Verdict verdict{Outcome::in_doubt, "a run ended before it recorded a reply"};
  return verdict;
}

void weigh_not_found(Verdict& verdict, const Entry& entry, bool route_is_proved) {
  if (!verdict.not_found) return;
  const bool was_perhaps_deleted = entry.progress && entry.progress->doubt != 0;
  if (route_is_proved || was_perhaps_deleted || entry.at_remote().acknowledged == 0) {
    verdict = {.outcome = Outcome::acknowledged, .detail = "the remote does not have it", .not_found = true};
  } else if (verdict.outcome == Outcome::refused) {
    verdict.detail += "; this `request` has never acknowledged a delete, so its route may be wrong";
  }
}

bool may_judge_again(Rule earlier, Rule today) {
  // One verdict for a whole reply must not overrule what `results` said, or left unsaid, about each record.
  if (earlier == Rule::results) return today == Rule::results;
  return earlier != Rule::unknown || today != Rule::batch_ack;
}

}  // namespace settle
