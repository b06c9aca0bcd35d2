#include "repair/undo.h"

#include <fmt/format.h>

#include <limits>

#include "repair/amender.h"

namespace settle {
namespace {

/// The table holds what it did before `change`. A later version that is open will still be sent.
Amender::Objection skip(Entry& entry, ChangeId change, Op taken) {
  const bool is_latest = entry.latest.id == change;
  if (!is_latest && !entry.open) entry.before = entry.standing();
  if (taken == Op::remove) entry.before = {};
  if (!is_latest) entry.before.doubt = entry.before.base;
  if (entry.open && !is_latest) return nullptr;
  entry.open = false;
  entry.ending = Ending::skipped;
  entry.progress.reset();
  return nullptr;
}

std::vector<Payload> written_over(Job& job, const SavedRows& saved) {
  std::vector<ChangeId> changes;
  std::ranges::transform(saved.rows, std::back_inserter(changes), &SavedRows::Row::change);
  std::vector<Payload> written;
  for (const ChangeId content : job.ledger.contents_of(std::move(changes)))
    written.push_back(job.payloads.payload(content));
  return written;
}

/// The table may hold what the run wrote only because someone has written it again.
void mark_spent(Job& job, SavedRows& saved, std::span<const Payload> written) {
  std::vector<std::string> keys;
  for (const Payload& payload : written) keys.emplace_back(payload.key);
  for (auto row = saved.rows.begin(); const Entry& entry : load_entries(job.ledger, job.state.id, std::move(keys))) {
    row->spent = !entry.open &&
                 (entry.latest.id == row->change ? entry.ending == Ending::skipped : is_acknowledged(entry.ending));
    ++row;
  }
}

std::string nothing_saved(Job& job, RunId run) {
  const std::vector<RunId> runs = job.ledger.runs_with_saved_rows(job.state.id, 10);
  return fmt::format(
      "run {} wrote to no `table` of it, or what it overwrote is no longer kept{}", run,
      runs.empty() ? "" : fmt::format("; the last runs that can be undone are {}", fmt::join(runs, ", ")));
}

}  // namespace

RepairReport undo(const Environment& env, const Reconciler& reconciler, const UndoOrder& order) {
  Job job(env, reconciler);
  job.remote = env.wiring.remote(reconciler);
  Undoer* undoer = job.remote->undoer();
  if (undoer == nullptr) throw Error({reconciler.file}, "only writes to a SQL `table` can be undone");
  if (order.apply) lock_for_a_person(job);
  job.address = job.remote->address();
  RepairReport report;
  int64_t before = std::numeric_limits<int64_t>::max();
  while (auto saved = job.ledger.saved_rows(job.state.id, order.run, before)) {
    before = saved->id;
    if (job.address != job.state.last_address || saved->request <= job.state.last_address_after)
      throw Error(Fault::usage, fmt::format("run {} wrote to another address than today's", order.run));
    const std::vector<Payload> written = written_over(job, *saved);
    mark_spent(job, *saved, written);
    const std::vector<Restoration> results = undoer->restore(*saved, written, order.apply);
    std::vector<std::string> keys;
    std::vector<size_t> done;
    for (size_t index = results.size(); index-- > 0;) {
      order.show(saved->table, written[index].key, results[index]);
      if (results[index].outcome > Restoration::Outcome::already) continue;
      keys.emplace_back(written[done.emplace_back(index)].key);
    }
    report.rows_requested += std::ssize(results);
    report.rows_affected += std::ssize(done);
    if (!order.apply) continue;
    // After a crash just here, the same command finds these rows restored, and marks them.
    job.ledger.transact([&] {
      Amender amender(job, "undo", order.by);
      std::vector<Entry> entries = load_entries(job.ledger, job.state.id, keys);
      amender.amend(entries, [&, next = done.begin()](Entry& entry) mutable {
        const size_t index = *next++;
        return skip(entry, saved->rows[index].change, results[index].op);
      });
      amender.finish(report.notes);
    });
  }
  if (report.rows_requested == 0) report.notes.push_back(nothing_saved(job, order.run));
  return report;
}

}  // namespace settle
