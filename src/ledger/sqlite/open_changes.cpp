// Open changes and their progress.

#include <algorithm>

#include "ledger/sqlite/columns.h"
#include "ledger/sqlite/sqlite_ledger.h"

namespace settle {
namespace {

using columns::choice;
using columns::flag;
using columns::maybe_integer;
using columns::maybe_time;
using columns::to;
using columns::unless;

Progress read_progress(const sqlite::Statement& row) {
  Progress progress{choice<State>(row, 0), choice<Guard>(row, 1), std::string(row.text(2)),
                    columns::time(row, 3), maybe_time(row, 4),    static_cast<int>(row.integer(5)),
                    row.integer(6),        row.integer(7),        maybe_time(row, 8),
                    row.integer(9),        row.integer(10) != 0,  row.integer(11) != 0,
                    row.integer(12) != 0};
  if (row.integer(13) != 0)
    progress.prior = {row.integer(13), row.integer(14), choice<Op>(row, 15), row.integer(16), row.integer(17)};
  return progress;
}

void fill_progress(const OpenChange& change, std::span<Value> values) {
  const Progress& progress = change.progress.value();
  const auto rest =
      std::ranges::copy(std::array{to(change.latest.id), flag(progress.prior || change.latest.op == Op::remove),
                                   to(progress.state), to(progress.guard), to(progress.cause), to(progress.since),
                                   to(progress.due), to(progress.attempts), to(progress.turn), to(progress.rests_in),
                                   to(progress.unanswered_since), unless(progress.doubt, 0),
                                   flag(progress.earlier_doubt), flag(progress.leaving), flag(progress.approved)},
                        values.begin())
          .out;
  const auto& prior = progress.prior;
  std::ranges::copy(
      prior ? std::array{to(prior->id), to(prior->number), to(prior->op), to(prior->content), to(prior->digest)}
            : std::array<Value, 5>{},
      rest);
}

}  // namespace

std::optional<Progress> SqliteLedger::progress(ChangeId id) { return one("progress", read_progress, id); }

template <class... Arguments>
std::vector<OpenChange> SqliteLedger::read_open(std::string_view name, size_t most, const Arguments&... arguments) {
  std::vector<OpenChange> changes;
  // One view, so that another process cannot settle a change between the two reads.
  snapshot([&] {
    for (sqlite::Statement& row = file_[name].with(arguments..., static_cast<int64_t>(most)); row.step();) {
      constexpr size_t most_reserved = 4096;
      changes.reserve(std::min(most, most_reserved));
      const ChangeId id = row.integer(0);
      OpenChange& change = changes.emplace_back();
      change.origin = maybe_integer(row, 4).value_or(id);
      change.latest = {id, row.integer(1), choice<Op>(row, 2), maybe_integer(row, 3).value_or(id)};
      if (row.integer(5) != 0) change.progress = progress(id);
    }
  });
  return changes;
}

void SqliteLedger::open(ReconcilerId id, std::span<const OpenChange> changes) {
  const auto fill = [&](size_t index, Values values) {
    const Version& latest = changes[index].latest;
    values[0] = to(latest.id);
    values[1] = to(latest.number);
    values[2] = unless(latest.op, Op::create);
    values[3] = unless(latest.content, latest.id);
    values[4] = unless(changes[index].origin, latest.id);
  };
  if (!changes.empty()) transact([&] { run("count_open", run("open", sqlite::Rows{changes.size(), fill}), id); });
}

int64_t SqliteLedger::close(ReconcilerId id, std::span<const IdRange> changes) {
  int64_t closed = 0;
  if (changes.empty()) return closed;
  transact([&] {
    for (const auto& [first, last] : changes) {
      run("drop_progress", first, last);
      closed += run("close", first, last);
    }
    run("count_open", -closed, id);
  });
  return closed;
}

void SqliteLedger::put_progress(ReconcilerId id, std::span<const OpenChange> changes) {
  std::vector<const OpenChange*> chosen;
  for (const OpenChange& change : changes) {
    if (change.progress) chosen.push_back(&change);
  }
  if (chosen.empty()) return;
  transact([&] {
    for (const OpenChange* change : chosen) run("drop_progress", change->latest.id, change->latest.id);
    run("put_progress", id,
        sqlite::Rows{chosen.size(), [&](size_t index, Values values) { fill_progress(*chosen[index], values); }});
  });
}

std::vector<OpenChange> SqliteLedger::open_changes(IdRange ids, size_t most) {
  return read_open("open_changes", most, ids.first, ids.last);
}

std::vector<OpenChange> SqliteLedger::untouched(IdRange ids, size_t most) {
  return read_open("untouched", most, ids.first, ids.last);
}

std::vector<OpenChange> SqliteLedger::queued(ReconcilerId id, bool early, QueuePosition after, RequestId last_turn,
                                             size_t most) {
  // Two queries, because SQLite seeks on a row value by its first column only when the second is the rowid.
  auto changes = read_open("queued_in_turn", most, id, flag(early), after.turn, after.id);
  return changes.empty() ? read_open("queued", most, id, flag(early), after.turn + 1, last_turn) : changes;
}

ChangeId SqliteLedger::successor(ChangeId prior) {
  return one(
             "successor", [](Row row) { return row.integer(0); }, prior)
      .value_or(0);
}

OpenTally SqliteLedger::tally(ReconcilerId id) {
  const auto read_span = [](Row row) {
    return OpenTally{.total = row.integer(2), .span = {row.integer(0), row.integer(1)}};
  };
  const auto read_group = [](Row row) {
    return OpenGroup{choice<State>(row, 0), choice<Guard>(row, 1), row.integer(2) != 0, std::string(row.text(3)),
                     row.integer(4)};
  };
  OpenTally tally;
  snapshot([&] {
    tally = one("open_span", read_span, IdRange::of(id).first, IdRange::of(id).last, id).value();
    if (tally.total == 0) return;
    tally.groups = all("tally", read_group, id);
    tally.oldest_with_progress = one(
        "oldest_progress", [](Row row) { return std::pair(row.integer(0), columns::time(row, 1)); }, id);
  });
  tally.untouched = tally.total;
  for (const OpenGroup& group : tally.groups) tally.untouched -= group.changes;
  return tally;
}

}  // namespace settle
