#include "queue/replies.h"

#include <algorithm>
#include <utility>

namespace settle {
namespace {

/// A reply that acknowledged everything is never judged again, so only its start is kept.
constexpr size_t kept_of_a_settled_reply = size_t{64} << 10U;

Replied event_for(const Request& request, const Change& member, const Verdict& verdict) {
  return {member.open.sending(),  verdict, request.id, request.sent_at, request.answered_at, request.probe,
          member.open.is_repeat()};
}

HistoryNote history_note(const Replied& event) {
  return {event.request, event.answered_at, name_of(event.verdict.outcome), event.verdict.detail};
}

bool splits_batch(Outcome outcome) { return outcome == Outcome::halve || outcome == Outcome::singly; }

}  // namespace

StoredRequest intent_of(const Request& request) {
  StoredRequest stored{request.id,    request.run,   request.idempotency_key, request.op,
                       request.probe, request.label, request.digest};
  for (const Change& member : request.members) extend(stored.members, member.open.sending().id);
  stored.sent_at = request.sent_at;
  return stored;
}

Request request_of(Records& records, const StoredRequest& stored) {
  Request request{.id = stored.id,
                  .run = stored.run,
                  .idempotency_key = stored.idempotency_key,
                  .op = stored.op,
                  .probe = stored.probe,
                  .digest = stored.digest,
                  .label = stored.target,
                  .sent_at = stored.sent_at,
                  .answered_at = stored.answered_at,
                  .reply = stored.reply};
  for (std::optional<OpenChange>& member : records.changes_sending(stored.members))
    request.members.push_back(member ? records.payloads.change(std::move(*member)) : Change{});
  return request;
}

ReplyBooking::ReplyBooking(Booking& booking, Records& records, const ReconcilerState& state, const Run& run)
    : booking_(booking),
      records_(records),
      state_(state),
      run_(run),
      route_is_proved_(state.delete_route == records.policy.delete_route) {}

void ReplyBooking::prove_delete_route(const Request& request) {
  if (request.op != Op::remove || request.probe || records_.policy.delete_route == 0) return;
  route_is_proved_ |=
      request.id > state_.last_address_after && std::ranges::any_of(request.verdicts, [](const Verdict& verdict) {
        return (verdict.outcome == Outcome::acknowledged || verdict.outcome == Outcome::accepted) && !verdict.not_found;
      });
}

/// A late answer may have overtaken a reply, so that a member is no longer as it was read. Returns, for each member in
/// turn, whether the version that it carried has ended.
std::vector<bool> ReplyBooking::read_members_again(std::span<Request* const> requests) {
  std::vector<IdRange> versions;
  for (const Request* request : requests) {
    for (const Change& member : request->members) extend(versions, member.open.sending().id);
  }
  std::vector<std::optional<OpenChange>> present = records_.changes_sending(versions);
  std::vector<bool> ended;
  for (Request* request : requests) {
    for (Change& member : request->members) {
      std::optional<OpenChange>& now = present[ended.size()];
      ended.push_back(!now);
      if (now) member.open = std::move(*now);
    }
  }
  return ended;
}

void ReplyBooking::store(Request& request) {
  StoredRequest& stored = requests_.emplace_back(intent_of(request));
  stored.answered_at = request.answered_at;
  stored.reply = std::move(request.reply);
  stored.rule = request.rule;
  if (std::ranges::count(request.verdicts, Outcome::acknowledged, &Verdict::outcome) == std::ssize(request.verdicts))
    stored.reply.body.resize(std::min(stored.reply.body.size(), kept_of_a_settled_reply));
}

void ReplyBooking::add(std::span<Request* const> all) {
  std::vector<Request*> requests;
  for (Request* request : all) {
    drop_intent(request->id);
    if (request->reply.kind != Reply::Kind::never_left) prove_delete_route(*requests.emplace_back(request));
  }
  std::vector<Replied> events;
  for (Request* request : requests) {
    // Only the delete of a single record can be "not found".
    if (Verdict& verdict = request->verdicts.front(); verdict.not_found)
      weigh_not_found(verdict, booking_.entry(request->members.front().payload.key), route_is_proved_);
    store(*request);
    for (size_t index = 0; const Change& member : request->members) {
      events.push_back(event_for(*request, member, request->verdict(index++)));
      if (request->probe || member.open.request() > run_.start) continue;
      ++booking_.counts.rows_requested;
      booking_.counts.flagged +=
          run_.may_flag && is_put(member.op()) && !member.payload.record.faults().empty() ? 1 : 0;
    }
  }
  const bool altered = run_.revision.value_or(state_.revision) != state_.revision;
  const std::vector<bool> ended = altered ? read_members_again(requests) : std::vector<bool>(events.size());
  std::vector<std::string> keys;
  for (size_t index = 0; const Request* request : requests) {
    for (const Change& member : request->members) {
      if (ended[index] || needs_whole_entry(member.open, events[index])) keys.emplace_back(member.payload.key);
      ++index;
    }
  }
  booking_.load(std::move(keys));
  for (size_t index = 0; Request * request : requests) {
    for (Change& member : request->members) {
      ended[index] ? book_ended(member, events[index]) : book(member, events[index]);
      ++index;
    }
    add_splits(*request);
  }
}

void ReplyBooking::add_verdict(const Request& request, Change& member, const Verdict& verdict) {
  prove_delete_route(request);
  book(member, event_for(request, member, verdict));
}

void ReplyBooking::book_ended(Change& member, Replied event) {
  booking_.note(event.sent.id, history_note(event));
  member.set = nullptr;
  if (event.request <= state_.last_address_after) return;  // What an earlier address says counts for nothing here.
  const auto past = records_.ended_version(booking_.entry(member.payload.key), event.sent.id);
  if (past) event.sent = past->version;
  event.acknowledged_before = past && is_acknowledged(past->ending);
  if (event.acknowledged_before) booking_.counts += {.acknowledged = 1, .rows_affected = 1};
  booking_.apply(member.payload.key, event);
}

void ReplyBooking::book(Change& member, const Replied& event) {
  booking_.note(event.sent.id, history_note(event));
  if (!booking_.apply(member.open, event).open) return;
  const Progress& progress = member.open.progress.value();
  became_due |= progress.last_tried < event.request && progress.due && progress.due <= booking_.now;
  const Situation later{.now = progress.due.value_or(Time()), .tried_in_this_run = true};
  const bool is_retried = progress.state == State::waiting || progress.state == State::in_doubt;
  if (is_retried && progress.attempts > 0 && next(member.open, records_.policy, later).action != Action::wait)
    next_due = earliest(next_due, progress.due);
}

void ReplyBooking::add_splits(Request& request) {
  std::vector<Change> refused;
  bool singly = false;
  for (size_t index = 0; index < request.members.size(); ++index) {
    const Outcome outcome = request.verdict(index).outcome;
    Change& member = request.members[index];
    if (!splits_batch(outcome) || member.set == nullptr || member.open.state() == State::failed) continue;
    singly |= outcome == Outcome::singly;
    refused.push_back(std::move(member));
  }
  const size_t part = singly ? 1 : (refused.size() + 1) / 2;
  for (size_t index = 0; index < refused.size(); ++index) {
    if (index % part == 0) splits.emplace_back();
    splits.back().members.push_back(std::move(refused[index]));
  }
}

void ReplyBooking::believe_earlier_404s() {
  constexpr size_t page_size = 1000;
  booking_.write.set_delete_route(records_.id, records_.policy.delete_route);
  IdRange rest = IdRange::of(records_.id);
  for (std::vector<OpenChange> page;
       !(page = booking_.write.with_condition(rest, Condition::not_found, page_size)).empty(); booking_.flush()) {
    rest.first = page.back().latest.id + 1;
    for (OpenChange& change : page) {
      if (change.state() != State::failed) continue;  // Its probe is under way, and will settle it.
      booking_.note(change.latest.id, {change.request(), booking_.now, name_of(Outcome::acknowledged),
                                       "its 404 is believed, now that the route has acknowledged another delete"});
      booking_.apply(change, DeleteRouteProved{});
    }
  }
}

void ReplyBooking::flush() {
  booking_.write.drop_intents(joined(std::exchange(intents_, {})));
  std::ranges::sort(requests_, {}, &StoredRequest::id);
  booking_.write.add_requests(std::exchange(requests_, {}));
  booking_.flush();
  if (route_is_proved_ && state_.delete_route != records_.policy.delete_route) believe_earlier_404s();
}

}  // namespace settle
