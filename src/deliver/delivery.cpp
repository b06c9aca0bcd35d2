#include "deliver/delivery.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "queue/pace.h"
#include "queue/samples.h"

namespace settle {
namespace {

/// Even with no backoff, a remote that is away is not asked in a tight loop.
constexpr Duration shortest_pause = 50ms;

}  // namespace

Delivery::Delivery(const SendSetup& setup, Queue& queue, RunId run, ConnectionTrouble& trouble,
                   std::optional<int64_t> limit)
    : setup_(setup),
      env_(setup.env),
      queue_(queue),
      records_(queue.records),
      run_(run),
      trouble_(trouble),
      limit_(limit),
      state_{
          .last_request = env_.ledger.last_request(records_.id),
          .nonce = random_nonce(),
          .remote_is_acknowledging = Pace(env_.ledger, *setup.reconciler.remote, env_.clock.now()).is_acknowledging()},
      run_start_(state_.last_request),
      pass_start_(run_start_) {}

void Delivery::begin_again() { pass_start_ = std::max(state_.last_request, env_.ledger.last_request(records_.id)); }

void Delivery::send_early() {
  const bool tried_before = !env_.ledger.queued(records_.id, true, {.last_tried = 1}, run_start_, 1).empty();
  go_through(Part::early);
  // A remote that turns away only its deletes, run after run, must not starve the rest.
  if (turned_away_ && tried_before) over_ = false;
}

bool Delivery::try_only(const std::vector<ChangeId>& ids) {
  if (!go_through(Part::listed, ids)) return !over_;
  const int64_t requests = state_.requests;
  // If none of them could go, the rest are worth reading only while something is getting through.
  if (requests == 0 && !state_.remote_is_acknowledging && !queue_.parents.are_moving(env_.clock.now())) stop();
  return !over_ && (requests == 0 || state_.failures_in_a_row < requests || give_up_on_failures());
}

void Delivery::send_rest() {
  const Duration linger = records_.policy.retry.linger;
  for (bool first = true; (first || go_through(Part::early)) && go_through(Part::rest); first = false) {
    const std::optional<Time> due = std::exchange(state_.next_due, std::nullopt);
    if (!due || linger == 0s || *due - env_.clock.now() > linger || !sleep(*due - env_.clock.now())) return;
    begin_again();
  }
}

Halt Delivery::make_pass(Part part, const std::vector<ChangeId>& ids) {
  PassRules pass{part, ids, run_, run_start_, pass_start_, std::nullopt, state_.remote_is_acknowledging};
  if (limit_) pass.allowance = *limit_ - state_.counts.rows_requested;
  if (part == Part::early) newest_ = env_.ledger.tally(records_.id).span.last;
  if (part == Part::rest) pass.newest = newest_;
  const int64_t acknowledged = state_.counts.acknowledged;
  SendLoop loop(setup_, queue_, std::move(pass), state_);
  Halt halt = loop.run();
  const PassedOver& left = loop.passed_over();
  const bool progressed = state_.counts.acknowledged > acknowledged;
  state_.next_due = earliest(state_.next_due, left.next_due);
  state_.became_due |= (left.failed && state_.remote_is_acknowledging) || (progressed && queue_.waits_for_itself());
  // What another run has may yet come back. Its deletes must be waited for, since they go before creates.
  if (left.claimed) state_.next_due = earliest(state_.next_due, env_.clock.now() + shortest_pause);
  if (left.claimed && part == Part::early && halt.kind == Halt::Kind::none) state_.became_due |= sleep(shortest_pause);
  if (progressed) {
    trouble_.paused_for = {};
    trouble_.pauses = 0;
  }
  return halt;
}

bool Delivery::go_through(Part part, const std::vector<ChangeId>& ids) {
  while (!over_ && env_.ledger.tally(records_.id).total > 0) {
    if (!trouble_.unreachable.empty()) return give_up(trouble_.unreachable);
    state_.became_due = false;
    const Halt halt = make_pass(part, ids);
    switch (halt.kind) {
      case Halt::Kind::none:
        if (!state_.became_due) return true;
        break;
      case Halt::Kind::stopped:
        return give_up("stopped before everything was sent");
      case Halt::Kind::limited:
        if (part == Part::early && state_.counts.rows_requested < limit_) return true;
        return give_up(
            fmt::format("stopped at --limit {}{}", limit_.value(),
                        state_.counts.rows_requested < limit_ ? ", since a batch in doubt must go again whole" : ""));
      case Halt::Kind::outdated:
        return give_up("stopped, because a run with another definition or address has taken over");
      case Halt::Kind::paused_by_person:
        return give_up(fmt::format("paused by {}; `settle resume {}` restarts it", halt.cause, records_.name));
      case Halt::Kind::pause:
      case Halt::Kind::unreachable:
        if (!wait_out(halt)) return false;
        begin_again();
        break;
      case Halt::Kind::failing:
        if (!only_some_records_fail(ids)) return give_up_on_failures();
        break;
    }
  }
  return false;
}

bool Delivery::wait_out(const Halt& pause) {
  const RetryPolicy& retry = records_.policy.retry;
  const Duration wait = pause.until ? *pause.until - env_.clock.now()
                                    : backoff(std::max(retry.backoff, shortest_pause), ++trouble_.pauses, state_.nonce);
  const bool unreachable = pause.kind == Halt::Kind::unreachable;
  std::string problem = fmt::format("{} {}: {}", setup_.reconciler.remote->name,
                                    unreachable ? "cannot be reached" : "turns requests away", pause.cause);
  if (pause.until) problem += fmt::format("; by its Retry-After, nothing goes until {}", format_time(*pause.until));
  if (trouble_.paused_for + std::max(wait, 1ms) > retry.linger) {
    if (unreachable) trouble_.unreachable = problem;
    turned_away_ = !unreachable && !pause.until;
    return give_up(std::move(problem));
  }
  trouble_.paused_for += std::max(wait, shortest_pause);
  env_.log.write(Level::info, records_.name, fmt::format("{}; trying again in {}", problem, format_duration(wait)));
  return sleep(wait);
}

bool Delivery::only_some_records_fail(const std::vector<ChangeId>& listed) {
  // A list ends with its own samples, and nothing outside it may be sent.
  std::vector<ChangeId> ids(listed.end() - std::min(std::ssize(listed), sample_size), listed.end());
  if (listed.empty()) {
    for (const OpenChange& change : spread_over_queue(records_, env_.clock.now(), pass_start_))
      ids.push_back(change.latest.id);
  }
  const int64_t before = state_.requests;
  state_.failures_in_a_row = 0;
  make_pass(Part::listed, ids);
  const int64_t sampled = state_.requests - before;
  // If no sample was due, assume that the queue has ended. Give up if that happens twice.
  if (sampled == 0 ? std::exchange(lacked_samples_, true) : state_.failures_in_a_row >= sampled) return false;
  // Each new start reads the queue from its head, so they are made ever rarer.
  state_.most_failures = std::min(2 * state_.most_failures, 1 << 20);
  state_.failures_in_a_row = 0;
  return true;
}

bool Delivery::give_up(std::string problem) {
  over_ = true;
  problem_ = std::move(problem);
  return false;
}

bool Delivery::give_up_on_failures() {
  return give_up("stopped early, because the remote fails every request: " + state_.last_failure);
}

bool Delivery::sleep(Duration span) {
  Clock& clock = env_.clock;
  for (const Duration end = clock.steady() + span; clock.steady() < end;
       clock.sleep(std::min(end - clock.steady(), 100ms))) {
    if (env_.stop()) return give_up("stopped before everything was sent");
  }
  return true;
}

}  // namespace settle
