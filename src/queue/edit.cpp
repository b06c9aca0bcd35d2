#include "queue/edit.h"

namespace settle {

void write_edits(Write& write, ReconcilerId id, std::span<Edit* const> edits) {
  if (edits.empty()) return;
  std::vector<const Entry*> entries;
  std::vector<PastVersion> past;
  std::vector<IdRange> closed;
  std::vector<OpenChange> reopened;
  std::vector<OpenChange> progressed;
  for (const Edit* edit : edits) {
    const Entry& entry = edit->entry;
    const bool replaced = edit->is_new_version();
    // The ledger keeps an open change's operation with its id, so a create that becomes an update is opened again.
    const bool other_op = entry.open && !replaced && entry.latest.op != edit->was.op;
    entries.push_back(&entry);
    if (replaced && edit->was.id != 0) past.push_back({entry.key, edit->was, edit->was_ending});
    if (edit->was_open && (replaced || !entry.open || other_op)) extend(closed, edit->was.id);
    if (other_op) reopened.push_back(entry);
    if (entry.progress) progressed.push_back(entry);
  }
  write.put(id, entries);
  write.archive(id, past);
  write.close(id, closed);
  write.open(reopened);
  write.put_progress(id, progressed);
}

}  // namespace settle
