#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "queue/booking.h"
#include "queue/claims.h"
#include "queue/dependencies.h"

namespace settle {
namespace {

constexpr size_t at_once = 1000;

/// The changes that runs have claimed on a shared ledger, and otherwise those that are in flight.
IdSet changes_in_hand(Write& write, ReconcilerId id) {
  IdSet changes;
  for (const Claim& claim : write.claims(id))
    std::ranges::for_each(claim.changes, [&](IdRange ids) { changes.add(ids); });
  if (write.is_shared()) return changes;
  for (const StoredRequest& intent : write.intents(id))
    std::ranges::for_each(intent.members, [&](IdRange ids) { changes.add(ids); });
  return changes;
}

bool is_unapproved_delete(const OpenChange& change) {
  return change.sending().op == Op::remove && !change.progress.value().approved;
}

}  // namespace

Children::Children(const Project& project, const Reconciler& reconciler, Records& records)
    : records_(records), key_(reconciler.key_columns()) {
  for (const Definition& child : project.definitions()) {
    if (child.error && std::ranges::count(records.ledger.reconciler(child.name).parents, reconciler.name) > 0)
      unreadable_ = child.name;
    for (const Need& need : child.reconciler ? std::span(child.reconciler->needs) : std::span<const Need>()) {
      if (need.reconciler.text != reconciler.name) continue;
      const ReconcilerState state = records.ledger.reconciler(child.name);
      children_.push_back({need, std::make_unique<Records>(records.ledger, state, child.reconciler->policy)});
    }
  }
}

/// The ledger has no index from parents to children. So one read of the children's payloads makes one, for these keys
/// and for every other that is due to be deleted.
void Children::index(const std::vector<std::string>& keys) {
  for (const std::string& key : keys) indexed_.insert(digest_of(key));
  records_.for_each_early([&](const std::vector<OpenChange>& page) {
    for (const OpenChange& change : page) {
      if (change.latest.op == Op::remove) indexed_.insert(digest_of(records_.key_of(change)));
    }
    return true;
  });
  find_pointers();
}

void Children::find_pointers() {
  for (Child& child : children_) {
    child.pointers.clear();
    child.records->for_each_payload_page([&](ChangeId next, const std::string& lines) {
      for (const std::string_view line : split(lines, '\n')) {
        const ChangeId content = next++;
        if (line.empty()) continue;
        const Record record(child.records->payloads.set_of(content).shape, line.substr(key_in_line(line).size() + 1));
        const auto parent = parent_key(key_, child.need, record);
        if (parent && indexed_.contains(digest_of(*parent))) child.pointers.emplace_back(digest_of(*parent), content);
      }
    });
    std::ranges::sort(child.pointers);
  }
}

void Children::weigh(Child& child, std::span<const std::pair<ChangeId, Digest>> pointers) {
  Records& records = *child.records;
  std::vector<std::string> keys;
  for (const auto& [content, parent] : pointers)
    keys.emplace_back(records.payloads.find(content).value_or(Payload{}).key);
  for (auto pointer = pointers.begin(); const Entry& entry : records.load(std::move(keys))) {
    const auto [content, parent] = *pointer++;
    const bool is_own = records.id == records_.id;
    if (!entry.known() || (is_own && digest_of(entry.key) == parent)) continue;
    const auto latest =
        entry.open ? parent_key(key_, child.need, records.payloads.payload(entry.latest.content).record) : std::nullopt;
    const Readiness readiness = child_readiness(entry, content, latest && digest_of(*latest) == parent);
    Wait& wait = waits_[parent];
    if (readiness == Readiness::ready || (wait.obstacle && wait.obstacle->needs_person)) continue;
    if (is_own) wait.own_records.push_back(digest_of(entry.key));
    wait.obstacle = {"waits for the records that need it to be deleted or changed", entry.key};
    if (readiness == Readiness::never) {
      wait.obstacle = {fmt::format("it cannot be deleted while {} in '{}' needs it; mend one of the rows, or delete it "
                                   "all the same with `settle approve {} KEY`",
                                   show_key(entry.key), records.name, records_.name),
                       entry.key, true};
    }
  }
}

void Children::look_for(const std::vector<std::string>& keys) {
  if (!std::ranges::all_of(keys, [&](const std::string& key) { return indexed_.contains(digest_of(key)); }))
    index(keys);
  for (const std::string& key : keys) waits_[digest_of(key)] = {};
  for (Child& child : children_) {
    std::vector<std::pair<ChangeId, Digest>> found;
    for (const std::string& key : keys) {
      const Digest parent = digest_of(key);
      for (auto pointer = std::ranges::lower_bound(child.pointers, std::pair(parent, ChangeId{0}));
           pointer != child.pointers.end() && pointer->first == parent; ++pointer)
        found.emplace_back(pointer->second, parent);
    }
    std::ranges::sort(found);
    for (size_t first = 0; first < found.size(); first += at_once)
      weigh(child, std::span(found).subspan(first, std::min(at_once, found.size() - first)));
  }
}

void Children::read_ahead(std::span<const OpenChange> changes) {
  if (children_.empty()) return;
  waits_.clear();
  std::vector<std::string> keys;
  for (const OpenChange& change : changes) {
    if (is_unapproved_delete(change)) keys.push_back(records_.key_of(change));
  }
  look_for(keys);
}

Wait Children::resolve(const Change& change) {
  if (!is_unapproved_delete(change.open)) return {};
  if (!unreadable_.empty())
    return {Obstacle{
        fmt::format("its children are in '{}', whose definition must be mended first", unreadable_), {}, true}};
  if (children_.empty()) return {};
  const Digest key = digest_of(change.payload.key);
  if (!waits_.contains(key)) look_for({std::string(change.payload.key)});
  return waits_.at(key);
}

void Children::tell_of_lost_ids(Write& write, Time now) {
  if (!unreadable_.empty()) return;
  for (const Digest key : write.take_lost_ids(records_.id)) indexed_.insert(key);
  find_pointers();
  for (Child& child : children_) {
    Records& records = *child.records;
    const IdSet being_sent = changes_in_hand(write, records.id);
    std::ranges::sort(child.pointers, {}, &std::pair<Digest, ChangeId>::second);
    for (std::span rest(child.pointers); !rest.empty(); rest = rest.subspan(std::min(at_once, rest.size()))) {
      std::vector<std::string> keys;
      for (const auto& [parent, content] : rest.first(std::min(at_once, rest.size())))
        keys.emplace_back(records.payloads.payload(content).key);
      Booking booking(write, records, now);
      for (auto pointer = rest.begin(); const Entry& entry : records.load(std::move(keys))) {
        const ChangeId content = (pointer++)->second;
        if (!entry.known()) continue;
        booking.adopt({entry});
        booking.apply(entry.key, ParentLostId{content, entry.open && being_sent.contains(entry.sending().id)});
      }
      booking.flush();
    }
    if (!child.pointers.empty()) write.count_revision(records.id);
    child.pointers.clear();
  }
  indexed_.clear();
}

}  // namespace settle
