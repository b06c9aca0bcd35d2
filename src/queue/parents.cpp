#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"
#include "model/cell.h"
#include "queue/dependencies.h"

namespace settle {

std::optional<std::string> parent_key(const KeyFormat& format, const Need& need, const Record& child) {
  bool complete = true;
  std::string key;
  std::string scratch;
  format.spell(key, [&](size_t part) {
    const std::string_view value = child.cell(need.key[part].text);
    complete &= value != cell::null && value != "\"\"";
    return cell::canonical(value, scratch);
  });
  return complete ? std::optional(key) : std::nullopt;
}

Parents::Parents(const Project& project, const Reconciler& reconciler, Records& records, std::string_view address,
                 bool assume_there)
    : records_(records), assume_there_(assume_there) {
  for (const Need& need : reconciler.needs) {
    const Reconciler& parent = project.reconciler(need.reconciler.text);
    const ReconcilerState state = records.ledger.reconciler(parent.name);
    const bool moved = parent.remote == reconciler.remote && !state.address.empty() && state.address != address;
    parents_.push_back({need, parent, std::make_unique<Records>(records.ledger, state, parent.policy),
                        KeyFormat(parent.key_columns()),
                        parent.name != reconciler.name && (moved || state.hold != Guard::none), !state.desired_digest});
  }
}

bool Parents::are_deleting() {
  return std::ranges::any_of(parents_, [&](const Parent& parent) {
    return parent.records->id != records_.id && parent.records->count_early(1) > 0;
  });
}

bool Parents::are_moving(Time now) {
  return std::ranges::any_of(parents_, [&](const Parent& parent) {
    return records_.ledger.connection(parent.reconciler.remote->name).acknowledged_at > now - longest_backoff;
  });
}

void Parents::read(Parent& parent, std::vector<std::string> keys) {
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  std::vector<Entry> entries = parent.records->load(std::move(keys));
  RemoteIds remote_ids = parent.records->ledger.remote_ids(entries);
  for (Entry& entry : entries) {
    const bool there = entry.at_remote().acknowledged != 0 && !parent.elsewhere;
    Known& known = parent.known[entry.key];
    known.remote_id = there ? std::move(remote_ids[entry.origin]) : "";
    known.entry = std::move(entry);
  }
}

void Parents::read_ahead(std::span<const OpenChange> changes, size_t most_bytes) {
  if (parents_.empty()) return;
  std::vector<std::vector<std::string>> keys(parents_.size());
  size_t bytes = 0;
  for (const OpenChange& change : changes) {
    if (bytes >= most_bytes || change.sending().op == Op::none) continue;
    const Payload payload = records_.payloads.payload(change.sending().content);
    bytes += payload.record.cells().size();
    for (size_t index = 0; const Parent& parent : parents_) {
      if (auto key = parent_key(parent.key, parent.need, payload.record)) keys[index].push_back(std::move(*key));
      ++index;
    }
  }
  for (size_t index = 0; Parent & parent : parents_) {
    parent.known.clear();
    read(parent, std::move(keys[index++]));
  }
}

Readiness Parents::readiness_of(const Parent& parent, const Entry& entry, const Change& child) {
  if (parent.elsewhere || parent.unscanned) return Readiness::later;
  return parent_readiness(entry, child.open.is_repeat());
}

Wait Parents::resolve(Change& change) {
  Wait wait;
  change.needs.clear();
  for (Parent& parent : parents_) {
    std::string& remote_id = change.needs.emplace_back();
    const bool is_own = parent.records->id == records_.id;
    const auto key = parent_key(parent.key, parent.need, change.payload.record);
    if (!key || (is_own && key == change.payload.key)) continue;
    if (!parent.known.contains(*key)) read(parent, {*key});
    const Known& known = parent.known.at(*key);
    remote_id = known.remote_id;
    if (assume_there_ && remote_id.empty()) remote_id = json::quote("ID-OF-" + parent.reconciler.name);
    const Readiness readiness = readiness_of(parent, known.entry, change);
    if (assume_there_ || change.op() == Op::remove || readiness == Readiness::ready) continue;

    const std::string& name = parent.reconciler.name;
    if (readiness == Readiness::never) {
      wait.obstacle = {fmt::format("it needs {} in '{}', which {}", show_key(*key), name,
                                   known.entry.seen ? fmt::format("was skipped; `settle resend {} KEY` sends it", name)
                                                    : "that reconciler's query does not return; mend one of the rows"),
                       *key, true};
    } else if (!wait.obstacle) {
      wait.obstacle = {fmt::format("waits for the record that it needs in '{}' to be acknowledged", name), *key};
    }
    if (is_own) wait.own_records.push_back(digest_of(*key));
  }
  return wait;
}

}  // namespace settle
