#include "engine/needs.h"

#include <fmt/format.h>

#include "model/cell.h"

namespace settle {

Needs::Needs(Job& job) : job_(job) {
  for (const Need& need : job.definition.needs) {
    const Reconciler& parent = job.env.project.reconciler(need.reconciler.text);
    parents_.push_back({need, job.ledger.reconciler(parent.name).id, KeyFormat(parent.key_columns())});
    on_itself_ |= parent.name == job.definition.name;
  }
}

std::optional<std::string> Needs::key_of(const Parent& parent, const Record& child) {
  bool complete = true;
  std::string key;
  std::string scratch;
  parent.key.spell(key, [&](size_t part) {
    const std::string_view value = child.cell(parent.need.key[part].text);
    complete &= value != cell::null && value != "\"\"";
    return cell::canonical(value, scratch);
  });
  return complete ? std::optional(key) : std::nullopt;
}

bool Needs::has_children_to_delete(std::string_view key) {
  if (with_children_) return with_children_->contains(digest_of(key));
  auto& keys = with_children_.emplace();
  for (const Definition& child : job_.env.project.definitions()) {
    for (const Need& need : child.reconciler ? std::span(child.reconciler->needs) : std::span<const Need>()) {
      if (need.reconciler.text != job_.definition.name) continue;
      const Parent us{need, job_.state.id, KeyFormat(job_.definition.key_columns())};
      for_each_open(job_.ledger, job_.ledger.reconciler(child.name).id, [&](const std::vector<OpenChange>& page) {
        for (const OpenChange& change : page) {
          if (change.latest.op != Op::remove) continue;
          const Payload payload = job_.payloads.payload(change.latest.content);
          const auto parent = key_of(us, payload.record);
          if (parent && (child.name != job_.definition.name || parent != payload.key)) keys.insert(digest_of(*parent));
        }
      });
    }
  }
  return keys.contains(digest_of(key));
}

std::string Needs::resolve(Change& change) {
  Ledger& ledger = job_.ledger;
  const bool deleting = change.op() == Op::remove;
  if (change.op() != Op::create) change.remote_id = ledger.remote_id(change.open.origin);
  std::string waits_for;
  change.needs.clear();
  for (const Parent& parent : parents_) {
    std::string& remote_id = change.needs.emplace_back();
    auto key = key_of(parent, change.payload.record);
    if (!key || (parent.id == job_.state.id && key == change.payload.key)) continue;
    const Entry entry = load_entries(ledger, parent.id, {std::move(*key)}).front();
    const bool there = entry.standing().base != 0;
    if (there) remote_id = ledger.remote_id(entry.origin);
    if (!deleting && (!there || entry.latest.op == Op::remove)) {
      waits_for =
          fmt::format("waits for the record that it needs in '{}' to be acknowledged", parent.need.reconciler.text);
    }
  }
  if (deleting && has_children_to_delete(change.payload.key))
    waits_for = "waits for the records that need it to be deleted";
  return waits_for;
}

}  // namespace settle
