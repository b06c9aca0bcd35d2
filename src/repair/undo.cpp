#include "repair/undo.h"

#include <fmt/format.h>

#include <limits>

namespace settle {
namespace {

std::vector<Payload> written_over(Records& records, const SavedRows& saved) {
  std::vector<ChangeId> changes;
  std::ranges::transform(saved.rows, std::back_inserter(changes), &SavedRows::Row::change);
  std::vector<Payload> written;
  for (const ChangeId content : records.ledger.contents_of(std::move(changes)))
    written.push_back(records.payloads.payload(content));
  return written;
}

/// The table may hold what the run wrote only because someone has written it again.
void mark_spent(Records& records, SavedRows& saved, std::span<const Payload> written) {
  std::vector<std::string> keys;
  for (const Payload& payload : written) keys.emplace_back(payload.key);
  for (auto row = saved.rows.begin(); const Entry& entry : records.load(std::move(keys))) {
    row->spent = !entry.open &&
                 (entry.latest.id == row->change ? entry.ending == Ending::skipped : is_acknowledged(entry.ending));
    ++row;
  }
}

std::string nothing_saved(Records& records, RunId run) {
  const std::vector<RunId> runs = records.ledger.runs_with_saved_rows(records.id, 10);
  return fmt::format(
      "run {} wrote to no `table` of it, or what it overwrote is no longer kept{}", run,
      runs.empty() ? "" : fmt::format("; the last runs that can be undone are {}", fmt::join(runs, ", ")));
}

}  // namespace

RepairReport undo(const Environment& env, const Reconciler& reconciler, const UndoOrder& order) {
  const std::unique_ptr<Remote> remote = env.wiring.remote(reconciler);
  Undoer* undoer = remote->undoer();
  if (undoer == nullptr) throw Error({reconciler.file}, "only writes to a SQL `table` can be undone");
  std::optional<LockedReconciler> locked;
  if (order.apply) locked.emplace(env, reconciler);
  const ReconcilerState state = env.ledger.reconciler(reconciler.name);
  const std::string address = remote->address();
  Records records(env.ledger, state, reconciler.policy);
  RepairReport report;
  int64_t before = std::numeric_limits<int64_t>::max();
  while (auto saved = env.ledger.saved_rows(state.id, order.run, before)) {
    before = saved->id;
    if (address != state.last_address || saved->request <= state.last_address_after)
      throw Error(Fault::usage, fmt::format("run {} wrote to another address than today's", order.run));
    const std::vector<Payload> written = written_over(records, *saved);
    mark_spent(records, *saved, written);
    const std::vector<Restoration> results = undoer->restore(*saved, written, order.apply);
    std::vector<std::string> keys;
    std::vector<Undone> events;
    for (size_t index = results.size(); index-- > 0;) {
      const Restoration& result = results[index];
      order.show(saved->table, written[index].key, result);
      if (result.outcome != Restoration::Outcome::restored && result.outcome != Restoration::Outcome::already) continue;
      keys.emplace_back(written[index].key);
      events.push_back({saved->rows[index].change, result.op == Op::remove});
    }
    report.rows_requested += std::ssize(results);
    report.rows_affected += std::ssize(events);
    if (!order.apply) continue;
    // After a crash just here, the same command finds these rows restored, and marks them.
    env.ledger.write([&](Write& write) {
      auto event = events.begin();
      CommandBooking(write, records, env.clock.now(), "undo", order.by)
          .apply(records.load(keys), [&](const Entry& /*entry*/) { return *event++; });
    });
  }
  if (report.rows_requested == 0) report.notes.push_back(nothing_saved(records, order.run));
  return report;
}

}  // namespace settle
