// Open changes and their progress.

#include <algorithm>
#include <map>
#include <utility>

#include "base/strings.h"
#include "ledger/columns.h"
#include "ledger/ledger.h"

namespace settle {
namespace {

using namespace columns;

Progress read_progress(Row row) {
  Progress progress{.state = choice<State>(row, 0),
                    .guard = choice<Guard>(row, 1),
                    .condition = choice<Condition>(row, 19),
                    .cause = std::string(row.text(2)),
                    .since = time(row, 3),
                    .due = maybe_time(row, 4),
                    .attempts = static_cast<int>(row.integer(5)),
                    .request = row.integer(6),
                    .last_tried = row.integer(7),
                    .rests = row.integer(8) != 0,
                    .unanswered_since = maybe_time(row, 9),
                    .awaited_until = maybe_time(row, 20),
                    .holder = std::string(row.text(21)),
                    .doubt = row.integer(10),
                    .earlier_doubt = row.integer(11) != 0,
                    .leaving = row.integer(12) != 0,
                    .approved = row.integer(13) != 0};
  if (row.integer(14) != 0)
    progress.prior = {row.integer(14), row.integer(15), choice<Op>(row, 16), row.integer(17), row.integer(18)};
  return progress;
}

OpenGroup read_group(Row row) {
  return {choice<State>(row, 0),    choice<Guard>(row, 1),    row.integer(2) != 0,
          std::string(row.text(3)), std::string(row.text(4)), row.integer(5)};
}

void fill_progress(const OpenChange& change, std::span<Value> values) {
  const Progress& progress = change.progress.value();
  const auto rest =
      std::ranges::copy(std::array{to(change.latest.id), flag(change.is_early()), to(progress.state),
                                   to(progress.guard), to(progress.cause), to(progress.since), to(progress.due),
                                   to(progress.attempts), to(progress.request), to(progress.last_tried),
                                   flag(progress.rests), to(progress.unanswered_since), unless(progress.doubt, 0),
                                   flag(progress.earlier_doubt), flag(progress.leaving), flag(progress.approved)},
                        values.begin())
          .out;
  const auto& prior = progress.prior;
  const auto last = std::ranges::copy(prior ? std::array{to(prior->id), to(prior->number), to(prior->op),
                                                         to(prior->content), to(prior->digest)}
                                            : std::array<Value, 5>{},
                                      rest)
                        .out;
  std::ranges::copy(std::array{to(progress.condition), to(progress.awaited_until), to(progress.holder)}, last);
}

/// Consecutive changes that differ in nothing but their ids.
struct Stretch {
  static constexpr int64_t block = 1024;  ///< `ids` never crosses a multiple of this.

  IdRange ids;
  int64_t version = 0;
  Op op = Op::create;
  int64_t content_back = 0;
  int64_t origin_back = 0;

  static Stretch of(const OpenChange& change) {
    const Version& latest = change.latest;
    return {{latest.id, latest.id}, latest.number, latest.op, latest.id - latest.content, latest.id - change.origin};
  }
  [[nodiscard]] bool continues(const Stretch& before) const {
    return ids.first == before.ids.last + 1 && ids.first % block != 0 &&
           std::tie(version, op, content_back, origin_back) ==
               std::tie(before.version, before.op, before.content_back, before.origin_back);
  }
  [[nodiscard]] Stretch part(ChangeId first, ChangeId last) const {
    return {{first, last}, version, op, content_back, origin_back};
  }
};

Stretch read_stretch(Row row) {
  return {{row.integer(0), row.integer(1)}, row.integer(2), choice<Op>(row, 3), row.integer(4), row.integer(5)};
}

void add_stretches(Store& store, const std::vector<Stretch>& stretches) {
  const auto fill = [&](size_t index, Values values) {
    const auto& [ids, version, op, content_back, origin_back] = stretches[index];
    std::ranges::copy(std::array{to(ids.last), to(ids.first), to(version), to(op), to(content_back), to(origin_back)},
                      values.begin());
  };
  if (!stretches.empty()) store.run("open", Rows{stretches.size(), fill});
}

/// Appends those of its changes that are in `ids`, until there are `most`.
void unfold(const Stretch& stretch, IdRange ids, size_t most, std::vector<OpenChange>& changes) {
  for (ChangeId id = std::max(stretch.ids.first, ids.first);
       id <= std::min(stretch.ids.last, ids.last) && changes.size() < most; ++id) {
    OpenChange& change = changes.emplace_back();
    change.origin = id - stretch.origin_back;
    change.latest = {id, stretch.version, stretch.op, id - stretch.content_back};
  }
}

/// Without their progress.
std::vector<OpenChange> first_open(Store& store, IdRange ids, size_t most) {
  std::vector<OpenChange> changes;
  changes.reserve(std::min({most, size_t{4096}, static_cast<size_t>(std::max<int64_t>(ids.last - ids.first + 1, 0))}));
  const auto add = [&](Row row) { return unfold(read_stretch(row), ids, most, changes), changes.size() < most; };
  if (ids.first <= ids.last) store.each("stretches", add, ids.first, ids.last, static_cast<int64_t>(most));
  return changes;
}

void add_progress(Store& store, std::span<const IdRange> ranges, std::vector<OpenChange>& changes) {
  const auto progress = progress_in(store, ranges);
  for (auto change = changes.begin(); !progress.empty() && change != changes.end(); ++change) {
    if (const auto own = progress.find(change->latest.id); own != progress.end()) change->progress = own->second;
  }
}

/// How many more changes have each state, guard, stoppedness, holder and cause.
using Groups = std::map<std::tuple<State, Guard, bool, std::string, std::string>, int64_t>;

void adjust_tally(Store& store, ReconcilerId id, const Groups& more) {
  constexpr size_t longest_indexed = 2000;
  for (const auto& [group, count] : more) {
    const auto& [state, guard, stopped, holder, cause] = group;
    if (count == 0) continue;
    for (const bool total : {false, true}) {
      const std::string text =
          total ? "" : (cause.size() > longest_indexed ? excerpt(cause, longest_indexed / 4) : cause);
      store.run("adjust_tally", id, flag(total), to(state), to(guard), flag(stopped), holder, text,
                std::max<int64_t>(count, 0), count);
    }
  }
  if (!more.empty()) store.run("trim_tally", id);
}

Groups drop_progress(Store& store, std::span<const IdRange> changes) {
  Groups dropped;
  for (OpenGroup& one : store.all("group_progress", read_group, rows_of(changes)))
    --dropped[{one.state, one.guard, one.stopped, std::move(one.holder), std::move(one.cause)}];
  for (const auto& [first, last] : dropped.empty() ? changes.first(0) : changes)
    store.run("drop_progress", first, last);
  return dropped;
}

}  // namespace

std::unordered_map<ChangeId, Progress> columns::progress_in(Store& store, std::span<const IdRange> changes) {
  std::unordered_map<ChangeId, Progress> found;
  const auto add = [&](Row row) { return found.emplace(row.integer(22), read_progress(row)), true; };
  if (!changes.empty()) store.each("progress", add, rows_of(changes));
  return found;
}

void Write::open(std::span<const OpenChange> changes) {
  std::vector<Stretch> stretches;
  std::vector<IdRange> borrowed;
  for (const OpenChange& change : changes) {
    if (const Stretch next = Stretch::of(change); stretches.empty() || !next.continues(stretches.back()))
      stretches.push_back(next);
    stretches.back().ids.last = change.latest.id;
    if (change.latest.content != change.latest.id) borrowed.push_back({change.latest.id, change.latest.content});
  }
  if (changes.empty()) return;
  add_stretches(store_, stretches);
  if (!borrowed.empty()) store_.run("borrow", rows_of(borrowed));
}

int64_t Write::close(ReconcilerId id, std::span<const IdRange> changes) {
  int64_t closed = 0;
  if (changes.empty()) return closed;
  std::vector<IdRange> sorted(changes.begin(), changes.end());
  std::ranges::sort(sorted, {}, &IdRange::first);
  adjust_tally(store_, id, drop_progress(store_, sorted));
  std::vector<Stretch> rest;
  for (const Stretch& touched : store_.all("close", read_stretch, rows_of(sorted))) {
    ChangeId from = touched.ids.first;
    for (auto range = std::ranges::lower_bound(sorted, from, {}, &IdRange::last);
         range != sorted.end() && range->first <= touched.ids.last; ++range) {
      if (range->first > from) rest.push_back(touched.part(from, range->first - 1));
      closed += std::min(range->last, touched.ids.last) - std::max(range->first, from) + 1;
      from = range->last + 1;
    }
    if (from <= touched.ids.last) rest.push_back(touched.part(from, touched.ids.last));
  }
  add_stretches(store_, rest);
  return closed;
}

void Write::put_progress(ReconcilerId id, std::span<const OpenChange> changes) {
  std::vector<const OpenChange*> chosen;
  std::vector<IdRange> ranges;
  for (const OpenChange& change : changes) {
    if (change.progress) extend(ranges, chosen.emplace_back(&change)->latest.id);
  }
  if (chosen.empty()) return;
  Groups more = drop_progress(store_, ranges);
  for (const OpenChange* change : chosen) {
    const Progress& progress = change->progress.value();
    ++more[{progress.state, progress.guard, progress.is_stopped(), progress.holder, progress.cause}];
  }
  store_.run("put_progress", id,
             Rows{chosen.size(), [&](size_t index, Values values) { fill_progress(*chosen[index], values); }});
  adjust_tally(store_, id, more);
}

std::vector<OpenChange> LedgerReader::open_changes(IdRange ids, size_t most) {
  std::vector<OpenChange> changes;
  snapshot([&] {
    changes = first_open(store_, ids, most);
    if (!changes.empty())
      add_progress(store_, std::array{IdRange{changes.front().latest.id, changes.back().latest.id}}, changes);
  });
  return changes;
}

std::vector<OpenChange> LedgerReader::open_changes(std::span<const IdRange> ranges) {
  std::vector<OpenChange> changes;
  const auto add = [&](Row row) {
    return unfold(read_stretch(row), {row.integer(6), row.integer(7)}, std::string::npos, changes), true;
  };
  if (ranges.empty()) return changes;
  snapshot([&] {
    store_.each("stretches_in", add, rows_of(ranges));
    add_progress(store_, ranges, changes);
  });
  return changes;
}

std::vector<OpenChange> LedgerReader::untouched(IdRange ids, size_t most) {
  constexpr size_t long_look = 4096;
  std::vector<OpenChange> changes;
  snapshot([&] {
    for (size_t size = most; changes.size() < most; size = std::max(most, std::min(4 * size, long_look))) {
      std::vector<OpenChange> page = first_open(store_, ids, size);
      if (page.empty()) return;
      const bool ended = page.size() < size;
      const std::vector<ChangeId> touched =
          store_.numbers("with_progress", page.front().latest.id, page.back().latest.id);
      ids.first = page.back().latest.id + 1;
      if (!touched.empty())
        std::erase_if(page,
                      [&](const OpenChange& change) { return std::ranges::binary_search(touched, change.latest.id); });
      changes.empty() ? changes.swap(page) : static_cast<void>(std::ranges::move(page, std::back_inserter(changes)));
      if (ended) return;
    }
  });
  changes.resize(std::min(changes.size(), most));
  return changes;
}

std::vector<OpenChange> LedgerReader::queued(ReconcilerId id, bool early, QueuePosition after, RequestId last_tried,
                                             size_t most) {
  const auto limit = static_cast<int64_t>(most);
  std::vector<OpenChange> changes;
  snapshot([&] {
    // Two queries, because SQLite seeks on a row value by its first column only when the second is the rowid.
    std::vector<ChangeId> ids = store_.numbers("queued_with", id, flag(early), after.last_tried, after.id, limit);
    if (ids.empty()) ids = store_.numbers("queued", id, flag(early), after.last_tried + 1, last_tried, limit);
    changes = open_changes(ranges_of(ids));
  });
  return changes;
}

std::vector<OpenChange> LedgerReader::problems(ReconcilerId id, size_t most) {
  std::vector<OpenChange> changes;
  snapshot([&] {
    changes = open_changes(
        ranges_of(store_.numbers("problems", IdRange::of(id).first, IdRange::of(id).last, static_cast<int64_t>(most))));
  });
  return changes;
}

std::vector<OpenChange> LedgerReader::with_condition(IdRange ids, Condition condition, size_t most) {
  return open_changes(
      ranges_of(store_.numbers("with_condition", ids.first, ids.last, to(condition), static_cast<int64_t>(most))));
}

ChangeId LedgerReader::successor(ChangeId prior) { return store_.number("successor", prior); }

std::vector<OpenGroup> LedgerReader::causes(ReconcilerId id, size_t most) {
  return store_.all("causes", read_group, id, static_cast<int64_t>(most));
}

OpenTally LedgerReader::tally(ReconcilerId id) {
  const auto read_span = [](Row row) { return IdRange{row.integer(0), row.integer(1)}; };
  OpenTally tally;
  snapshot([&] {
    tally.total = store_.number("count_open", id);
    if (tally.total == 0) return;
    tally.span = store_.one("open_span", read_span, IdRange::of(id).first, IdRange::of(id).last).value();
    tally.groups = store_.all("tally", read_group, id);
    tally.oldest_with_progress = store_.one(
        "oldest_progress", [](Row row) { return std::pair(row.integer(0), time(row, 1)); }, id);
  });
  tally.untouched = tally.total;
  for (const OpenGroup& group : tally.groups) tally.untouched -= group.changes;
  return tally;
}

}  // namespace settle
