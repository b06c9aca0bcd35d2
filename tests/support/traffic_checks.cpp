#include "support/traffic_checks.h"

#include <fmt/format.h>

#include <algorithm>

namespace settle::test {

void TrafficChecks::check_idempotency_key(const Exchange& exchange) {
  const std::string content = exchange.target + exchange.body;
  if (contents_.try_emplace(exchange.idempotency_key, content).first->second != content)
    history_.violate("idempotency key", "one key went with two requests: " + labels_of(exchange.records));
  const auto is_repeated_with_new_key = [&](const SentRecord& record) {
    const auto last = doubted_.find(record.id);
    return last != doubted_.end() && contents_[last->second] == content && last->second != exchange.idempotency_key;
  };
  if (std::ranges::all_of(exchange.records, is_repeated_with_new_key))
    history_.violate("idempotency key", "a repeat has a new key: " + labels_of(exchange.records));
}

void TrafficChecks::check_turn(const SentRecord& record, bool pulled) {
  int64_t& newest = newest_[record.path()];
  if (record.version < newest) history_.violate("order", record.label() + " left after a newer version");
  newest = std::max(newest, record.version);

  const auto found = outstanding_.find(record.path());
  if (found == outstanding_.end()) return;
  const auto& [older, until, conflict] = found->second;
  if (older.id == record.id && !pulled) return;
  if (clock_.steady() < until) {
    history_.violate(pulled ? "outstanding: leased" : "outstanding: accepted",
                     fmt::format("{} left while v{} was awaiting its answer", record.label(), older.version));
  }
  if (conflict && remote_.is_running(older.id) && sent_[older.id] + crashes_ < attempts) {
    history_.violate("outstanding: 409",
                     fmt::format("{} left while the remote said that v{} was running", record.label(), older.version));
  }
}

void TrafficChecks::check(const Exchange& exchange) {
  for (const SentRecord& record : exchange.records) {
    if (in_flight_.contains(record.path()))
      history_.violate("outstanding: in flight", fmt::format("two requests for {} were in flight", record.path()));
    if (!exchange.is_probe) check_turn(record, false);
  }
  if (!exchange.is_probe) check_idempotency_key(exchange);
}

void TrafficChecks::started(const Exchange& exchange) {
  for (const SentRecord& record : exchange.records) {
    // An answer can arrive just before a repeat leaves. settle then has no reason to wait for the repeat.
    const bool awaited = !answered_.contains(record.id);
    if (awaited) in_flight_[record.path()] = record.id;
    if (exchange.is_probe) continue;
    const bool is_repeat = ++sent_[record.id] > 1;
    doubted_.erase(record.id);
    if (exchange.leaves_doubt && awaited) doubted_[record.id] = exchange.idempotency_key;
    outstanding_.erase(record.path());
    if (awaited && exchange.status == 202)
      outstanding_[record.path()] = {record, clock_.steady() + ModelRemote::ack_within};
    if (awaited && exchange.status == 409 && is_repeat && remote_.is_running(record.id))
      outstanding_[record.path()] = {.record = record, .conflict = true};
  }
}

void TrafficChecks::finished(const Exchange& exchange) {
  for (const SentRecord& record : exchange.records) {
    const auto flying = in_flight_.find(record.path());
    if (flying != in_flight_.end() && flying->second == record.id) in_flight_.erase(flying);
  }
}

void TrafficChecks::offered(const SentRecord& record) {
  check_turn(record, true);
  outstanding_[record.path()] = {record, clock_.steady() + ModelRemote::ack_within};
}

void TrafficChecks::answered(const std::string& path, const std::string& id) {
  answered_.insert(id);
  doubted_.erase(id);
  if (const auto flying = in_flight_.find(path); flying != in_flight_.end() && flying->second == id)
    in_flight_.erase(flying);
  if (const auto waiting = outstanding_.find(path); waiting != outstanding_.end() && waiting->second.record.id == id)
    outstanding_.erase(waiting);
}

void TrafficChecks::release_withdrawn(const std::function<bool(const SentRecord&)>& is_open) {
  for (auto& [path, request] : outstanding_) request.conflict = request.conflict && is_open(request.record);
}

void TrafficChecks::crashed() {
  ++crashes_;
  in_flight_.clear();
  release_all();
}

void TrafficChecks::moved() {
  doubted_.clear();
  release_all();
}

}  // namespace settle::test
