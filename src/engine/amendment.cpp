#include "engine/amendment.h"

#include "engine/job.h"

namespace settle {

int64_t write_amendments(Ledger& ledger, ReconcilerId id, std::span<Amendment* const> amendments) {
  std::vector<const Entry*> entries;
  std::vector<PastVersion> past;
  std::vector<IdRange> closed;
  std::vector<OpenChange> reopened;
  std::vector<OpenChange> progressed;
  for (const Amendment* amendment : amendments) {
    const Entry& entry = amendment->entry;
    const bool replaced = amendment->is_new_version();
    const bool other_op = entry.open && !replaced && entry.latest.op != amendment->was.op;
    entries.push_back(&entry);
    if (replaced && amendment->was.id != 0) past.push_back({entry.key, amendment->was, amendment->was_ending});
    if (amendment->was_open && (replaced || !entry.open || other_op)) extend(closed, amendment->was.id);
    if (other_op) reopened.push_back(open_change_of(entry));
    if (entry.progress) progressed.push_back(open_change_of(entry));
  }
  if (entries.empty()) return 0;
  ledger.put(id, entries);
  ledger.archive(id, past);
  const int64_t count = ledger.close(id, closed);
  ledger.open(reopened);
  ledger.put_progress(id, progressed);
  return count;
}

void amend(Ledger& ledger, ReconcilerId id, std::string_view key, const std::function<void(Entry&)>& change) {
  Amendment amendment{load_entries(ledger, id, {std::string(key)}).front()};
  require(amendment.entry.open, "an open change belongs to a record");
  amendment.begin();
  change(amendment.entry);
  write_amendments(ledger, id, std::array{&amendment});
}

}  // namespace settle
