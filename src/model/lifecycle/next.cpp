// What should be done with an open change now.

#include <algorithm>

#include "base/spool.h"
#include "model/lifecycle/lifecycle.h"

namespace settle {
namespace {

constexpr Next send{Action::send};
constexpr Next probe{Action::probe};

Next advance(Why why) { return {Action::advance, why}; }
Next wait(Why why, std::optional<Time> until = {}) { return {Action::wait, why, until}; }
Next stop(Why why) { return {Action::stop, why}; }

/// For a change that nothing in its own past holds back.
Next go_ahead(const Progress& progress, const Situation& situation) {
  if (progress.leaving) return advance(Why::no_longer_desired);
  if (!situation.obstacle) return send;
  return progress.prior ? advance(Why::prior_given_up) : wait(Why::other_record);
}

/// A consumer comes when it likes, so there is no backoff, and no last try for a prior version.
Next when_pulled(const OpenChange& change, const Policy& policy, const Situation& situation) {
  const Progress& progress = change.progress.value();
  if (progress.state == State::failed) return stop(Why::refused);
  if (progress.state == State::awaiting) {
    // A lease that would outlast a new one was made before `lease` was shortened, or before the clock was set back.
    const Time end = progress.due.value();
    if (situation.now < end && end <= situation.now + policy.of(change.sending().op).ack_within)
      return wait(Why::awaited, end);
  }
  return progress.prior ? advance(Why::prior_given_up) : go_ahead(progress, situation);
}

Next when_awaiting(const OpenChange& change, const Policy& policy, const Situation& situation) {
  const Time end = change.progress.value().due.value();
  if (end <= situation.now) return policy.can_probe ? probe : advance(Why::answer_overdue);
  if (end > situation.now + policy.of(change.sending().op).ack_within) return advance(Why::clock_set_back);
  return policy.can_probe && !situation.tried_in_this_run ? probe : wait(Why::awaited, end);
}

/// The end of a backoff, if that is still to come.
std::optional<Time> backoff_end(const Progress& progress, Time now) {
  const Time due = progress.due.value();
  // No backoff is ever set longer than `longest_backoff`, so the clock has been set back if one seems to be.
  const bool over = progress.last_tried == 0 || due <= now || due > now + longest_backoff;
  return over ? std::nullopt : progress.due;
}

Next when_due(const OpenChange& change, const Policy& policy, const Situation& situation) {
  const Progress& progress = change.progress.value();
  const bool asks_first = progress.condition == Condition::confirming || progress.condition == Condition::not_found;
  if (asks_first && policy.can_probe && !progress.leaving) return probe;
  if (!progress.unanswered_since || progress.state == State::waiting) return go_ahead(progress, situation);

  const DoubtPolicy in_doubt = policy.of(change.sending().op).in_doubt;
  const bool key_has_expired =
      policy.idempotency_window && situation.now - *progress.unanswered_since > *policy.idempotency_window;
  if (in_doubt == DoubtPolicy::resend && !key_has_expired) return go_ahead(progress, situation);
  return in_doubt != DoubtPolicy::hold && policy.can_probe ? probe : advance(Why::must_not_repeat);
}

}  // namespace

Next next(const OpenChange& change, const Policy& policy, const Situation& situation) {
  if (!change.progress) return situation.obstacle ? wait(Why::other_record) : send;
  const Progress& progress = *change.progress;
  if (progress.state == State::invalid) return stop(Why::invalid);
  if (progress.guard != Guard::none) return stop(Why::held);
  if (!progress.due) return stop(progress.state == State::failed ? Why::refused : Why::in_doubt);
  if (policy.pulled) return when_pulled(change, policy, situation);
  if (progress.state == State::awaiting) return when_awaiting(change, policy, situation);

  if (progress.rests && situation.tried_in_this_run) return wait(Why::rests);
  const bool failed = progress.state == State::failed;
  if (const auto end = backoff_end(progress, situation.now))
    return wait(failed ? Why::out_of_attempts : Why::backoff, end);
  if (failed && !situation.remote_is_acknowledging) return wait(Why::out_of_attempts);
  return when_due(change, policy, situation);
}

Mover mover_of(State shown, bool stopped, const Policy& policy) {
  if (stopped || shown == State::failed || shown == State::held) return Mover::person;
  return shown == State::awaiting || policy.pulled ? Mover::remote : Mover::run;
}

Duration backoff(Duration first, int attempts, int64_t seed) {
  Duration span = first;
  for (int attempt = 1; attempt < attempts && span > 0ms && span < longest_backoff; ++attempt) span *= 4;
  span = std::min(span, longest_backoff);
  const auto thousandths = static_cast<int64_t>(static_cast<uint64_t>(digest_of(bytes_of(seed))) % 250);
  return span - span * thousandths / 1000;
}

}  // namespace settle
