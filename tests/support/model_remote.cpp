#include "support/model_remote.h"

#include <fmt/format.h>

#include <algorithm>

namespace settle::test {

using Says = ModelRemote::Callback::Says;
using Names = ModelRemote::Callback::Names;

std::string ModelRemote::Callback::json() const {
  std::string text =
      names == Names::id ? fmt::format(R"({{"id":"{}")", record.id) : fmt::format(R"({{"key":{{"id":{}}})", record.key);
  if (names == Names::key_and_version) text += fmt::format(R"(,"version":{})", record.version);
  if (says == Says::refused) text += R"(,"ok":false,"error":"no")";
  if (says == Says::progress) text += R"(,"progress":"busy")";
  if (remote_id != 0) text += fmt::format(R"(,"remote_id":{})", remote_id);
  return text + "}";
}

void ModelRemote::receive(const SentRecord& record) {
  ++requests_for_[record.id];
  // Only a version that went once may overrun, since settle cannot tell which request a callback is about.
  land_if([&](Duration /*due*/, const Write& write) { return write.overruns && write.record.id == record.id; });
  // For the same reason, a refusal that settle has heard is not repeated once the version has gone again.
  std::erase_if(callbacks_, [&](const auto& pending) {
    return pending.second.is_repeat && pending.second.says == Says::refused && pending.second.record.id == record.id;
  });
  // A refusal that is on its way often arrives while the repeat is in flight.
  const auto refusal = std::ranges::find_if(callbacks_, [&](const auto& pending) {
    return pending.second.says == Says::refused && pending.second.record.id == record.id;
  });
  if (refusal == callbacks_.end() || dice_.chance(50)) return;
  auto hurried = callbacks_.extract(refusal);
  hurried.key() = clock_.steady();
  hurried.mapped().waits_for_a_run = false;
  callbacks_.insert(std::move(hurried));
}

int64_t ModelRemote::apply(const SentRecord& record) { return apply_write({record, address()}); }

int64_t ModelRemote::apply_write(const Write& write) {
  const SentRecord& record = write.record;
  Site& site = sites_.at(static_cast<size_t>(write.address - 1));
  const std::string path = record.path();
  const bool out_of_order = record.version < site.newest[path];
  site.newest[path] = std::max(site.newest[path], record.version);
  if (write.address == address()) {
    ++applications[record.id];
    deliveries[path] += record.deletes() ? 0 : 1;
  }
  if (record.deletes()) {
    site.records.erase(path);
    return 0;
  }
  Held& held = site.records[path];
  held.record = record;
  held.out_of_order = out_of_order;
  if (held.remote_id == 0) held.remote_id = int64_t{1000} * write.address + ++site.ids_given;
  return held.remote_id;
}

void ModelRemote::lose_remote_id(const std::string& path) {
  auto& held = sites_.back().records;
  if (const auto record = held.find(path); record != held.end()) record->second.remote_id = 0;
}

bool ModelRemote::may_overrun(const SentRecord& record) const {
  return traits.overruns && requests_for_.at(record.id) == 1;
}

void ModelRemote::lose(const SentRecord& record) {
  if (is_refusing(record.id) || dice_.chance(30)) return;
  const bool late = traits.delays_lost && dice_.chance(65);
  const Duration delay = late ? dice_.up_to(dice_.among<Duration>({100ms, 5s, 3min, lands_within - 1s})) : 0ms;
  writes_.emplace(clock_.steady() + delay, Write{.record = record, .address = address(), .running = dice_.chance(65)});
}

void ModelRemote::accept(const SentRecord& record) {
  last_accepted_[record.path()] = record.id;
  if (is_refusing(record.id) || dice_.chance(fault_percent / 5)) return;
  if (traits.calls_back && dice_.chance(fault_percent / 2))
    return call_back({.record = record, .client = "remote", .says = Says::refused, .address = address()});
  Write write{.record = record, .address = address(), .running = true, .overruns = may_overrun(record)};
  write.overruns &= dice_.chance(15);
  write.calls_back = write.overruns || (traits.calls_back && !dice_.chance(fault_percent / 4));
  Duration delay = 0ms;
  if (traits.delays_accepted && dice_.chance(80))
    delay = dice_.up_to(dice_.among<Duration>({100ms, 30s, 3min, ack_within + lands_within - 1s}));
  writes_.emplace(clock_.steady() + (write.overruns ? dice_.up_to(3h) : delay), std::move(write));
}

void ModelRemote::turn_away(const SentRecord& record) {
  if (!may_overrun(record) || !dice_.chance(25)) return;
  --applications[record.id];  // After a refusal, settle may rightly send the version again.
  writes_.emplace(clock_.steady() + dice_.up_to(dice_.among<Duration>({3min, 3h})),
                  Write{.record = record, .address = address(), .calls_back = true, .overruns = true});
}

void ModelRemote::consume(const SentRecord& record, const std::string& client) {
  last_accepted_[record.path()] = record.id;
  if (is_refusing(record.id) || dice_.chance(fault_percent / 5)) return;
  Callback answer{.record = record, .client = client, .says = Says::progress, .address = address()};
  if (dice_.chance(fault_percent / 4)) call_back(answer);
  answer.says = dice_.chance(fault_percent / 3) ? Says::refused : Says::applied;
  if (answer.says == Says::applied) answer.remote_id = apply(record);
  if (!dice_.chance(fault_percent / 3)) call_back(answer);
}

bool ModelRemote::is_running(const std::string& id) const {
  return traits.detects_repeats && std::ranges::any_of(writes_, [&](const auto& pending) {
           return pending.second.running && pending.second.address == address() && pending.second.record.id == id;
         });
}

bool ModelRemote::is_refusing(const std::string& id) const {
  return std::ranges::any_of(callbacks_, [&](const auto& pending) {
    return pending.second.says == Says::refused && pending.second.record.id == id;
  });
}

const ModelRemote::Held* ModelRemote::look_at(const std::string& path) {
  land_if([&](Duration due, const Write& write) {
    return due <= clock_.steady() || (traits.finishes_when_seen && write.record.path() == path);
  });
  return find(path);
}

void ModelRemote::vouch_for(const std::string& id) {
  vouched.insert(id);
  ++times_vouched;
  // Once a version is acknowledged, its callback tells settle nothing, and so could not excuse an overrun.
  land_if([&](Duration /*due*/, const Write& write) { return write.overruns && write.record.id == id; });
}

void ModelRemote::found_missing(const std::string& id) {
  const auto pending = std::ranges::count_if(writes_, [&](const auto& write) { return write.second.record.id == id; });
  applications[id] = -static_cast<int>(pending);
}

const ModelRemote::Held* ModelRemote::find(const std::string& path) const {
  const auto held = records().find(path);
  return held == records().end() ? nullptr : &held->second;
}

std::string ModelRemote::item_with(const std::string& remote_id) const {
  for (const auto& [path, held] : records()) {
    if (held.record.table == "items" && std::to_string(held.remote_id) == remote_id) return held.record.key;
  }
  return "null";
}

std::map<std::string, std::string> ModelRemote::values(const std::string& table) const {
  std::map<std::string, std::string> values;
  for (const auto& [path, held] : records()) {
    if (held.record.table == table) values[held.record.key] = held.record.value;
  }
  return values;
}

void ModelRemote::land(const Write& write) {
  const int64_t remote_id = apply_write(write);
  const bool out_of_order = write.record.version < sites_.back().newest[write.record.path()];
  const char* how = write.address != address() ? " at an old address" : (out_of_order ? " out of order" : "");
  history_.note(fmt::format("    lands{}: {}{}", how, write.record.label(),
                            remote_id == 0 ? "" : fmt::format(" as #{}", remote_id)));
  if (write.calls_back)
    call_back({.record = write.record, .client = "remote", .remote_id = remote_id, .address = write.address});
}

void ModelRemote::land_if(const std::function<bool(Duration due, const Write&)>& chosen) {
  for (auto pending = writes_.begin(); pending != writes_.end();) {
    const auto write = pending++;
    if (chosen(write->first, write->second)) land(writes_.extract(write).mapped());
  }
}

void ModelRemote::land_due() {
  while (!writes_.empty() && writes_.begin()->first <= clock_.steady()) land(writes_.extract(writes_.begin()).mapped());
}

void ModelRemote::land_all() {
  land_if([](Duration /*due*/, const Write& /*write*/) { return true; });
}

void ModelRemote::call_back(Callback callback) {
  const bool by_key_alone = callback.is_repeat && callback.says == Says::applied && dice_.chance(30);
  callback.names = by_key_alone ? Names::key_alone : (dice_.chance(25) ? Names::key_and_version : Names::id);
  callback.waits_for_a_run = fault_percent > 0 && dice_.chance(25);
  const Duration longest = fault_percent > 0 ? dice_.among<Duration>({20ms, 20s, 5min, 1h}) : 20ms;
  callbacks_.emplace(clock_.steady() + dice_.up_to(longest), std::move(callback));
}

void ModelRemote::deliver(Callback callback) {
  // By key alone, an answer would rightly be taken for that of a newer version which is awaiting one.
  if (callback.names == Names::key_alone && last_accepted_[callback.record.path()] != callback.record.id) return;
  if (callback.says == Says::applied) vouch_for(callback.record.id);
  on_callback(callback);
  callback.is_repeat = true;
  if (dice_.chance(fault_percent / 2)) call_back(std::move(callback));
}

void ModelRemote::catch_up(bool during_run) {
  land_due();
  std::vector<Callback> due;
  for (auto pending = callbacks_.begin(); pending != callbacks_.end() && pending->first <= clock_.steady();) {
    const auto callback = pending++;
    const bool waits = callback->second.waits_for_a_run && fault_percent > 0 && (!during_run || dice_.chance(70));
    if (!waits) due.push_back(std::move(callbacks_.extract(callback).mapped()));
  }
  for (Callback& callback : due) deliver(std::move(callback));
}

std::optional<Duration> ModelRemote::next_event() const {
  std::optional<Duration> next;
  if (const auto write = writes_.upper_bound(clock_.steady()); write != writes_.end()) next = write->first;
  if (const auto callback = callbacks_.upper_bound(clock_.steady()); callback != callbacks_.end())
    next = std::min(next.value_or(callback->first), callback->first);
  return next;
}

}  // namespace settle::test
