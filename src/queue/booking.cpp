#include "queue/booking.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace settle {

void Booking::load(std::vector<std::string> keys) {
  std::erase_if(keys, [&](const std::string& key) { return by_key_.contains(key); });
  adopt(records_.load(std::move(keys)));
}

void Booking::adopt(std::vector<Entry> entries) {
  for (Entry& entry : entries) {
    if (by_key_.contains(entry.key)) continue;
    require(entry.known(), "an event is about a record that the ledger knows");
    LoadedEdit& edit = edits_.emplace_back(LoadedEdit{{entry}, entry});
    edit.begin();
    if (auto pending = progressed_.extract(entry.latest.id)) edit.entry.progress = std::move(pending.mapped().progress);
    by_key_.emplace(edit.original.key, &edit);
    by_origin_.emplace(entry.origin, &edit);
  }
}

Booking::LoadedEdit& Booking::edit_of(std::string_view key) {
  if (!by_key_.contains(key)) load({std::string(key)});
  return *by_key_.at(key);
}

bool Booking::refresh(OpenChange& change) const {
  if (is_loaded(change)) {
    const Entry& entry = by_origin_.at(change.origin)->entry;
    change = entry;
    return entry.open;
  }
  if (const auto pending = progressed_.find(change.latest.id); pending != progressed_.end()) change = pending->second;
  return true;
}

Time Booking::found_at(const OpenChange& change, bool open) {
  const bool is_new = new_versions_ && change.latest.id >= new_versions_->ids.first;
  return !open || change.progress || is_new ? now : records_.payloads.set_of(change.latest.id).found_at;
}

ChangeId Booking::next_id() {
  if (!new_versions_) {
    // A version that an event opens borrows its content. So its set keeps the shape that the last scan found.
    const ChangeSet last = write.last_change_set(records_.id).value();
    new_versions_ = {{last.ids.last + 1, last.ids.last}, run_, now, random_nonce(), last.shape};
  }
  return new_versions_->ids.last + 1;
}

void Booking::keep_progress(const OpenChange& change) {
  if (is_loaded(change)) {
    by_origin_.at(change.origin)->entry.progress = change.progress;
  } else {
    progressed_.insert_or_assign(change.latest.id, change);
  }
}

void Booking::keep_remote_id(ChangeId origin, const Effects& effects) {
  if (!effects.remote_id) return;
  if (effects.keeps_known_remote_id && (remote_ids_.contains(origin) || !write.remote_id(origin).empty())) return;
  remote_ids_[origin] = *effects.remote_id;
}

void Booking::after_partial(const OpenChange& change, const Result& result) {
  keep_remote_id(change.origin, result);
  // Only a later version can change an id that children use. A delete that comes this way has waited for them all.
  if (result.remote_id && records_.policy.has_children && change.latest.number > 1 && change.latest.op != Op::remove)
    parents_with_new_ids_[change.origin] = digest_of(records_.key_of(change));
  if (result.open) return keep_progress(change);
  require(result.acknowledged == Ending::remote, "only the remote's word closes a change without its entry");
  if (!progressed_.empty()) progressed_.erase(change.latest.id);
  ++counts.acknowledged;
  extend(acknowledged_, change.latest.id);
}

void Booking::after_whole(const Entry& entry, const Result& result) {
  keep_remote_id(entry.origin, result);
  if (result.remote_id && records_.policy.has_children) parents_with_new_ids_[entry.origin] = digest_of(entry.key);
  if (entry.latest.id == next_id()) ++new_versions_.value().ids.last;
  if (!result.acknowledged) return;
  ++counts.acknowledged;
  ++counts.rows_affected;
  if (result.acknowledged_version.id != entry.latest.id)
    acknowledged_earlier_.push_back({entry.key, result.acknowledged_version, *result.acknowledged});
}

void Booking::write_entries() {
  std::vector<Edit*> altered;
  std::vector<OpenChange> opened;
  for (LoadedEdit& edit : edits_) {
    if (edit.entry == edit.original) continue;
    edit.original.progress = edit.entry.progress;
    if (edit.entry == edit.original) {
      progressed_.emplace(edit.entry.latest.id, edit.entry);
    } else {
      altered.push_back(&edit);
      if (edit.is_new_version()) opened.push_back(edit.entry);
    }
  }
  write_edits(write, records_.id, altered);
  write.archive(records_.id, std::exchange(acknowledged_earlier_, {}));
  std::ranges::sort(opened, {}, [](const OpenChange& change) { return change.latest.id; });
  write.open(opened);
  if (!opened.empty()) write.add_change_set(new_versions_.value());
  new_versions_.reset();
  by_key_.clear();
  by_origin_.clear();
  edits_.clear();
}

void Booking::write_remote_ids() {
  std::vector<ChangeId> origins;
  for (const auto& [origin, key] : parents_with_new_ids_) origins.push_back(origin);
  std::vector<Digest> lost;
  for (const auto& [origin, former] : write.remote_ids(origins)) {
    const auto today = remote_ids_.find(origin);
    if (today != remote_ids_.end() && today->second != former) lost.push_back(parents_with_new_ids_.at(origin));
  }
  write.add_lost_ids(records_.id, lost);
  parents_with_new_ids_.clear();
  write.put_remote_ids(std::exchange(remote_ids_, {}));
}

void Booking::flush() {
  write_entries();
  write.add_history(std::exchange(history_, {}));
  write_remote_ids();
  counts.rows_affected += write.close(records_.id, joined(std::exchange(acknowledged_, {})));
  std::vector<OpenChange> progressed;
  for (auto& [id, change] : std::exchange(progressed_, {})) progressed.push_back(std::move(change));
  write.put_progress(records_.id, progressed);
  if (std::exchange(acknowledged_at_last_flush_, counts.acknowledged) < counts.acknowledged)
    write.keep_address(records_.id);
}

}  // namespace settle
