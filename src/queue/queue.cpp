#include "queue/queue.h"

#include <fmt/format.h>

#include <algorithm>

namespace settle {
namespace {

constexpr size_t read_ahead_bytes = size_t{2} << 20U;

bool may_have_remote_id(const OpenChange& change) {
  return change.sending().op != Op::create || change.perhaps_applied();
}

bool is_blocked(const OpenChange& change) {
  return change.progress && change.progress->condition == Condition::blocked;
}

}  // namespace

Queue::Queue(const Project& project, const Reconciler& reconciler, Records& its_records, std::string_view address,
             bool assume_parents)
    : records(its_records),
      parents(project, reconciler, its_records, address, assume_parents),
      children_(project, reconciler, its_records) {}

void Queue::read_ahead(Booking& booking, std::span<const OpenChange> changes, Time now) {
  std::vector<ChangeId> origins;
  std::vector<std::string> advancing;
  for (const OpenChange& change : changes) {
    if (may_have_remote_id(change)) origins.push_back(change.origin);
    if (change.progress && next(change, records.policy, {now}).action == Action::advance)
      advancing.push_back(records.key_of(change));
  }
  booking.load(std::move(advancing));
  remote_ids_ = records.ledger.remote_ids(origins);
  for (const ChangeId origin : origins) remote_ids_.try_emplace(origin);
  parents.read_ahead(changes, read_ahead_bytes);
  children_.read_ahead(changes);
}

void Queue::fill(Change& change) {
  change.payload = records.payloads.payload(change.open.sending().content);
  change.set = &records.payloads.set_of(change.open.sending().id);
  if (may_have_remote_id(change.open)) {
    const auto known = remote_ids_.find(change.open.origin);
    change.remote_id = known != remote_ids_.end() ? known->second : records.ledger.remote_id(change.open.origin);
  }
  wait_ = parents.resolve(change);
  if (change.op() == Op::remove) wait_ = children_.resolve(change);
}

/// `advance` applies an `Advanced` event to `change.open`, and returns whether the change is still open.
template <class Advance>
std::optional<Next> Queue::decide(Change& change, Situation situation, const Advance& advance) {
  while (true) {
    situation.obstacle = false;
    Next decision = next(change.open, records.policy, situation);
    if (decision.action == Action::send || decision.action == Action::probe) {
      fill(change);
      situation.obstacle = wait_.obstacle.has_value();
      if (situation.obstacle) decision = next(change.open, records.policy, situation);
    }
    if (decision.action != Action::advance) return decision;
    if (!advance(Advanced{decision.why})) return std::nullopt;
  }
}

std::optional<Next> Queue::peek(Entry& entry, const Situation& situation) {
  Change change{entry};
  return decide(change, situation, [&](const Advanced& event) {
    apply(entry, event, {records.policy, situation.now});
    change.open = entry;
    return entry.open;
  });
}

std::optional<Next> Queue::take(Booking& booking, Change& change, const Situation& situation) {
  if (!booking.refresh(change.open)) return std::nullopt;
  const std::optional<Next> decision =
      decide(change, situation, [&](const Advanced& event) { return booking.apply(change.open, event).open; });
  if (!decision ||
      !(decision->why == Why::other_record || (decision->action == Action::send && is_blocked(change.open))))
    return decision;
  const bool may_be_in_circle = !wait_.own_records.empty() && !wait_.obstacle.value().needs_person;
  if (may_be_in_circle)
    own_waits_[digest_of(change.payload.key)] = {change.open.latest.id, is_blocked(change.open), wait_.own_records};
  // Whether it is still in a circle is known only when all the others have been taken.
  if (!may_be_in_circle || !is_blocked(change.open)) booking.apply(change.open, Obstructed{wait_.obstacle});
  return decision;
}

/// A change that waits for no other waiting change is in no circle, nor is one for which no other waits. What remains
/// when all of those have been taken away, again and again, is the circles.
std::unordered_set<Digest> Queue::keys_in_circles() const {
  struct Node {
    std::array<std::vector<Digest>, 2> neighbours;  ///< Those that it waits for, and those that wait for it.
    std::array<size_t, 2> remaining{};
  };
  std::unordered_map<Digest, Node> nodes;
  std::unordered_set<Digest> keys;
  for (const auto& [key, wait] : own_waits_) {
    for (const Digest other : wait.for_keys) {
      nodes[key].neighbours[0].push_back(other);
      nodes[other].neighbours[1].push_back(key);
    }
  }
  std::vector<Digest> loose_ends;
  for (auto& [key, node] : nodes) {
    node.remaining = {node.neighbours[0].size(), node.neighbours[1].size()};
    node.remaining[0] > 0 && node.remaining[1] > 0 ? static_cast<void>(keys.insert(key)) : loose_ends.push_back(key);
  }
  while (!loose_ends.empty()) {
    const Node& gone = nodes.at(loose_ends.back());
    loose_ends.pop_back();
    for (const size_t side : {0U, 1U}) {
      for (const Digest other : gone.neighbours.at(side)) {
        if (--nodes.at(other).remaining.at(1 - side) == 0 && keys.erase(other) > 0) loose_ends.push_back(other);
      }
    }
  }
  return keys;
}

void Queue::find_circles(Booking& booking) {
  if (own_waits_.empty()) return;
  booking.flush();
  const std::unordered_set<Digest> in_circles = keys_in_circles();
  for (const auto& [key, wait] : own_waits_) {
    if (in_circles.contains(key) == wait.was_blocked) continue;
    for (OpenChange& open : records.ledger.open_changes({wait.id, wait.id}, 1)) {
      Change change{std::move(open)};
      fill(change);
      if (auto& obstacle = wait_.obstacle; obstacle && in_circles.contains(key)) {
        obstacle->needs_person = true;
        obstacle->cause = fmt::format("it waits for {} in '{}', in a circle of records that wait for each other; {}",
                                      show_key(obstacle->record), records.name,
                                      change.op() == Op::remove
                                          ? fmt::format("`settle approve {} KEY` deletes one first", records.name)
                                          : "change one row so that it needs no other");
      }
      booking.apply(change.open, Obstructed{wait_.obstacle});
    }
  }
}

void Queue::review(Write& write, Time now) {
  Booking booking(write, records, now);
  records.for_each_open([&](std::vector<OpenChange>& page) {
    std::erase_if(page, [](const OpenChange& change) { return change.state() != State::waiting; });
    read_ahead(booking, page, now);
    for (OpenChange& open : page) {
      Change change{std::move(open)};
      take(booking, change, {now});
    }
    booking.flush();
    return true;
  });
  find_circles(booking);
  booking.flush();
}

}  // namespace settle
