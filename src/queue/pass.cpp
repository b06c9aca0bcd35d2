#include "queue/pass.h"

#include <algorithm>
#include <utility>

namespace settle {
namespace {

constexpr size_t page_bytes = size_t{2} << 20U;

}  // namespace

QueueOrder::QueueOrder(Records& records, const PassRules& rules) : records_(records), rules_(rules) {
  if (rules.part != PassRules::Part::rest) return;
  const OpenTally tally = records.ledger.tally(records.id);
  if (tally.untouched > 0) untouched_ = tally.span;
}

std::vector<OpenChange> QueueOrder::read(size_t most) {
  LedgerReader& ledger = records_.ledger;
  std::vector<OpenChange> page;
  if (rules_.part == PassRules::Part::listed) {
    if (std::exchange(list_was_read_, true)) return page;
    std::vector<IdRange> ranges;
    for (const ChangeId id : rules_.ids) extend(ranges, id);
    return ledger.open_changes(ranges);
  }
  if (untouched_.last != 0) page = ledger.untouched(untouched_, most);
  untouched_ = page.empty() ? IdRange{} : IdRange{page.back().latest.id + 1, untouched_.last};
  if (!page.empty()) return page;
  page = ledger.queued(records_.id, rules_.part == PassRules::Part::early, position_, rules_.pass_start, most);
  if (!page.empty()) position_ = {page.back().last_tried(), page.back().latest.id};
  return page;
}

Pass::Pass(Queue& queue, PassRules rules, Log& log)
    : queue_(queue), rules_(std::move(rules)), log_(log), order_(queue.records, rules_) {
  queue.forget_waits();
}

Situation Pass::situation_of(const OpenChange& change, Time now) const {
  return {now, change.last_tried() > rules_.run_start, rules_.remote_is_acknowledging};
}

bool Pass::allow(std::span<const Change> changes) {
  if (!rules_.allowance) return true;
  const auto first_time =
      std::ranges::count_if(changes, [&](const Change& change) { return change.open.request() <= rules_.run_start; });
  const bool allowed = first_time <= *rules_.allowance;
  if (allowed) *rules_.allowance -= first_time;
  passed_over_.limited |= !allowed;
  return allowed;
}

/// A request in doubt keeps its idempotency key only if it goes again with all its members. Returns whether it does.
bool Pass::take_repeat(Booking& booking, RequestId request, Page& page) {
  if (!repeated_.try_emplace(request, false).second) return false;
  const auto stored = booking.write.request(request);
  if (!stored) return false;
  bool rests = false;
  FixedBatch batch{.idempotency_key = stored->idempotency_key, .digest = stored->digest};
  for (std::optional<OpenChange>& open : queue_.records.changes_sending(stored->members)) {
    if (!open || open->request() != request || claimed_by_others_.contains(open->latest.id)) return false;
    // Once one member is due, the others go with it, though their own backoff has not ended.
    Situation situation = situation_of(*open, booking.now);
    situation.remote_is_acknowledging = true;
    if (open->state() != State::awaiting)
      situation.now = std::max(situation.now, open->progress.value().due.value_or(Time()));
    Change& member = batch.members.emplace_back(Change{std::move(*open)});
    const std::optional<Next> decision = queue_.take(booking, member, situation);
    if (!decision || member.open.request() != request || !member.open.is_repeat()) return false;
    rests |= decision->why == Why::rests;
    if (decision->action != Action::send && decision->why != Why::rests) return false;
  }
  if (!rests && allow(batch.members)) page.batches.push_back(std::move(batch));
  return repeated_[request] = true;
}

void Pass::take(Booking& booking, OpenChange&& open, Page& page) {
  if ((rules_.newest && open.latest.id > rules_.newest) || open.last_tried() > rules_.pass_start) return;
  if (const auto known = repeated_.find(open.request()); known != repeated_.end() && known->second) return;
  Change& change = page.loose.emplace_back(Change{std::move(open)});
  std::optional<Next> decision = queue_.take(booking, change, situation_of(change.open, booking.now));
  // A change whose prior version has just made way goes with the rest.
  if (rules_.part == PassRules::Part::early && !change.open.is_early()) decision.reset();
  const Action action = decision ? decision->action : Action::stop;

  if (action == Action::send) {
    if (!(change.open.is_repeat() && take_repeat(booking, change.open.request(), page)) && allow({&change, 1})) return;
  } else if (action == Action::probe) {
    page.batches.push_back({.members = {std::move(change)}, .probe = true});
  } else if (action == Action::wait) {
    if (decision->why == Why::backoff) passed_over_.next_due = earliest(passed_over_.next_due, decision->until);
    passed_over_.failed |= decision->why == Why::out_of_attempts && !decision->until;
  }
  page.loose.pop_back();
}

bool Pass::read_page(Booking& booking, size_t most, bool altered) {
  OthersClaims others = claims_of_others(booking.write, queue_.records, rules_.run, booking.now, log_);
  claimed_by_others_ = std::move(others.changes);
  passed_over_.claimed |= others.recovered;
  if (unread_.empty()) {
    unread_ = order_.read(most + claimed_by_others_.size());
    if (unread_.empty()) return false;
  } else if (altered || booking.write.is_shared() || !repeated_.empty()) {
    std::vector<IdRange> ranges;
    for (const OpenChange& change : unread_) extend(ranges, change.latest.id);
    unread_ = booking.write.open_changes(ranges);
  }
  const auto is_claimed = [&](const OpenChange& change) { return claimed_by_others_.contains(change.latest.id); };
  passed_over_.claimed |= claimed_by_others_.size() > 0 && std::erase_if(unread_, is_claimed) > 0;
  queue_.read_ahead(booking, unread_, booking.now);
  return true;
}

bool Pass::claim(Booking& booking, Page& page, size_t most, bool altered) {
  const bool more = read_page(booking, most, altered);
  page.loose.reserve(unread_.size());
  const auto has_room = [&] { return page.loose.size() + page.batches.size() < most && !allowance_is_spent(); };
  auto change = unread_.begin();
  for (size_t bytes = 0; change != unread_.end() && bytes < page_bytes && has_room(); ++change) {
    const size_t loose = page.loose.size();
    const size_t batches = page.batches.size();
    take(booking, std::move(*change), page);
    if (page.loose.size() > loose) bytes += page.loose.back().payload.record.cells().size();
    if (page.batches.size() == batches) continue;
    page.batches.back().after = loose;
    for (const Change& member : page.batches.back().members) bytes += member.payload.record.cells().size();
  }
  unread_.erase(unread_.begin(), change);
  if (!more && rules_.part != PassRules::Part::listed) queue_.find_circles(booking);
  booking.flush();
  keep(page.loose);
  for (const FixedBatch& batch : page.batches) keep(batch.members);
  return more && !allowance_is_spent();
}

void Pass::keep(std::span<const Change> changes) {
  if (!queue_.records.ledger.is_shared()) return;
  for (const Change& change : changes) {
    if (const ChangeId id = change.open.latest.id; !claim_.contains(id)) claim_.add({id, id});
  }
}

void Pass::release(std::span<const Change> changes) {
  if (claim_.size() == 0) return;
  for (const Change& change : changes) claim_.remove(change.open.latest.id);
}

void Pass::store_claim(Write& write) {
  if (write.is_shared()) write.put_claim(queue_.records.id, {rules_.run, claim_.ranges()});
}

void Pass::end(Ledger& ledger) {
  if (std::exchange(claim_, {}).size() > 0) ledger.write([&](Write& write) { store_claim(write); });
}

}  // namespace settle
