#include "queue/records.h"

namespace settle {
namespace {

constexpr size_t page_size = 1000;

}  // namespace

std::vector<Entry> Records::load(std::vector<std::string> keys) {
  std::vector<Entry> entries(keys.size());
  std::vector<Entry*> pointers;
  for (Entry& entry : entries) {
    entry.key = std::move(keys[pointers.size()]);
    pointers.push_back(&entry);
  }
  if (!entries.empty()) ledger.load(id, pointers);
  return entries;
}

std::vector<std::optional<OpenChange>> Records::changes_sending(std::span<const IdRange> versions) {
  std::vector<std::optional<OpenChange>> changes;
  std::vector<OpenChange> open = ledger.open_changes(versions);
  auto next = open.begin();
  for (const IdRange& range : versions) {
    for (ChangeId version = range.first; version <= range.last; ++version) {
      auto& change = changes.emplace_back();
      if (next != open.end() && next->latest.id == version) {
        change = std::move(*next++);
      } else if (const ChangeId newer = ledger.successor(version); newer != 0) {
        for (OpenChange& found : ledger.open_changes({newer, newer}, 1)) change = std::move(found);
      }
      if (change && change->sending().id != version) change.reset();
    }
  }
  return changes;
}

std::optional<PastVersion> Records::ended_version(const Entry& entry, ChangeId version) {
  if (version == entry.latest.id)
    return entry.open ? std::nullopt : std::optional<PastVersion>({entry.key, entry.latest, entry.ending});
  const std::vector<PastVersion> all = ledger.versions(id, {&entry, 1}).front();
  const auto found = std::ranges::find(all, version, [](const PastVersion& past) { return past.version.id; });
  return found == all.end() ? std::nullopt : std::optional(*found);
}

void Records::for_each_open(const VisitChanges& visit) {
  for (IdRange rest = ledger.tally(id).span; rest.last != 0;) {
    std::vector<OpenChange> page = ledger.open_changes(rest, page_size);
    if (page.empty()) return;
    rest.first = page.back().latest.id + 1;
    if (!visit(page)) return;
  }
}

void Records::for_each_early(const VisitChanges& visit) {
  for (QueuePosition after;;) {
    std::vector<OpenChange> page = ledger.queued(id, true, after, IdRange::of(id).last, page_size);
    if (page.empty()) return;
    after = {page.back().last_tried(), page.back().latest.id};
    if (!visit(page)) return;
  }
}

int64_t Records::count_early(int64_t most) {
  int64_t count = 0;
  for_each_early([&](const std::vector<OpenChange>& page) { return (count += std::ssize(page)) < most; });
  return std::min(count, most);
}

void Records::for_each_entry(const VisitEntries& visit) {
  Fingerprints page;
  std::string after;
  for (bool more = true; more;) {
    more = ledger.fingerprints(id, after, page);
    std::vector<std::string> keys;
    for (size_t index = 0; index < page.size(); ++index) keys.emplace_back(page.key(index));
    if (more) after = keys.back();
    std::vector<Entry> entries = load(std::move(keys));
    if (!visit(entries)) return;
  }
}

void Records::for_each_payload_page(const std::function<void(ChangeId, const std::string&)>& visit) {
  constexpr size_t pages_at_once = 128;
  IdRange rest = IdRange::of(id);
  for (std::vector<PayloadPage> pages; !(pages = ledger.payloads_in(rest, pages_at_once)).empty();) {
    rest.first = pages.back().first + 1;
    for (const PayloadPage& page : pages) visit(page.first, unpack(page));
  }
}

}  // namespace settle
