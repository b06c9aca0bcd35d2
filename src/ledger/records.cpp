// Records by key, their versions and their content.

#include <algorithm>

#include "ledger/columns.h"
#include "ledger/ledger.h"

namespace settle {
namespace {

using namespace columns;

constexpr int64_t fingerprints_per_page = 2048;

/// Whether every column but three would hold its default.
bool is_first_version(const Entry& entry) {
  return entry.open && entry.origin == entry.latest.id && entry.latest.op == Op::create &&
         entry.seen == entry.latest.digest && !entry.late && entry.before == RemoteState{};
}

}  // namespace

bool LedgerReader::fingerprints(ReconcilerId id, std::string_view after, Fingerprints& page) {
  page.clear();
  const auto add = [&](Row row) { return page.add(row.text(0), maybe_integer(row, 1)), true; };
  store_.each("fingerprints", add, id, after, fingerprints_per_page);
  return page.size() == fingerprints_per_page;
}

void LedgerReader::load(ReconcilerId id, std::span<Entry* const> entries) {
  const Rows keys{entries.size(), [&](size_t index, Values values) { values[0] = to(entries[index]->key); }};
  std::vector<Entry*> open;
  std::vector<IdRange> open_ids;
  const auto fill = [&](Row row) {
    Entry& entry = *entries[static_cast<size_t>(row.integer(0))];
    const ChangeId change = row.integer(2);
    entry.seen = maybe_integer(row, 1);
    entry.latest = {change, row.integer(3), choice<Op>(row, 4), maybe_integer(row, 6).value_or(change),
                    maybe_integer(row, 5).value_or(entry.seen.value_or(0))};
    entry.origin = maybe_integer(row, 7).value_or(change);
    entry.ending = choice<Ending>(row, 8);
    entry.before = {row.integer(9), row.integer(10), row.integer(11)};
    entry.late.reset();
    if (row.integer(12) != 0) entry.late = {row.integer(12), row.integer(13), time(row, 14), row.integer(15) == 0};
    entry.open = row.integer(16) > 0;
    entry.progress.reset();
    if (entry.open) extend(open_ids, open.emplace_back(&entry)->latest.id);
    return true;
  };
  snapshot([&] {
    store_.each("records_by_key", fill, keys, id);
    const auto progress = progress_in(store_, open_ids);
    for (Entry* entry : open) {
      if (const auto own = progress.find(entry->latest.id); own != progress.end()) entry->progress = own->second;
    }
  });
}

void Write::put(ReconcilerId id, std::span<const Entry* const> entries) {
  const bool all_first = std::ranges::all_of(entries, [](const Entry* entry) { return is_first_version(*entry); });
  const auto fill = [&](size_t index, Values values) {
    const Entry& entry = *entries[index];
    const Version& latest = entry.latest;
    values[0] = to(entry.key);
    values[1] = to(entry.seen);
    values[2] = to(latest.id);
    if (all_first) return;
    values[3] = to(latest.number);
    values[4] = unless(latest.op, Op::create);
    values[5] = entry.seen == latest.digest ? Value{} : to(latest.digest);
    values[6] = unless(latest.content, latest.id);
    values[7] = unless(entry.origin, latest.id);
    values[8] = unless(entry.ending, Ending::remote);
    values[9] = unless(entry.before.acknowledged, 0);
    values[10] = entry.before.acknowledged == 0 ? Value{} : to(entry.before.digest);
    values[11] = unless(entry.before.doubt, 0);
    const auto& late = entry.late;
    std::ranges::copy(late ? std::array{to(late->version), to(late->content), to(late->lands_by),
                                        to(late->landed ? Time() : late->lands_by)}
                           : std::array<Value, 4>{},
                      &values[12]);
  };
  store_.run(all_first ? "put_first_versions" : "put_records", id, Rows{entries.size(), fill});
}

std::vector<std::string> LedgerReader::late_requests(ReconcilerId id, LatePosition& after, Time until, size_t most) {
  std::vector<std::string> keys;
  const LatePosition from = after;
  const auto add = [&](Row row) { return after = {time(row, 0), keys.emplace_back(row.text(1))}, true; };
  store_.each("late_requests", add, id, to(from.time), from.key, to(until), static_cast<int64_t>(most));
  return keys;
}

ToConfirm LedgerReader::count_to_confirm(ReconcilerId id, Time now) {
  const auto read = [](Row row) { return ToConfirm{row.integer(0), row.integer(1)}; };
  return store_.one("count_to_confirm", read, to(now), id).value();
}

void Write::drop_records(ReconcilerId id, std::span<const std::string> keys) {
  if (keys.empty()) return;
  store_.run("drop_records", id, rows_of(keys));
  store_.run("drop_versions", id, rows_of(keys));
}

void Write::archive(ReconcilerId id, std::span<const PastVersion> versions) {
  const auto fill = [&](size_t index, Values values) {
    const auto& [key, version, ending] = versions[index];
    std::ranges::copy(
        std::array{to(key), to(version.id), to(version.number), to(version.op), to(version.content), to(ending)},
        values.begin());
  };
  if (!versions.empty()) store_.run("archive", id, Rows{versions.size(), fill});
}

std::vector<std::vector<PastVersion>> LedgerReader::versions(ReconcilerId id, std::span<const Entry> entries) {
  std::vector<std::vector<PastVersion>> found(entries.size());
  const auto add = [&](Row row) {
    const auto index = static_cast<size_t>(row.integer(0));
    const Version version{row.integer(1), row.integer(2), choice<Op>(row, 3), row.integer(4)};
    return found[index].push_back({entries[index].key, version, choice<Ending>(row, 5)}), true;
  };
  const Rows keys{entries.size(), [&](size_t index, Values values) { values[0] = to(entries[index].key); }};
  if (!entries.empty()) store_.each("past_versions", add, keys, id);
  for (auto own = found.begin(); const Entry& entry : entries) {
    std::ranges::sort(*own, {}, [](const PastVersion& past) { return past.version.id; });
    if (entry.known()) own->push_back({entry.key, entry.latest, entry.ending});
    ++own;
  }
  return found;
}

RemoteIds LedgerReader::remote_ids(std::span<const ChangeId> origins) {
  RemoteIds found;
  const auto add = [&](Row row) { return found.emplace_hint(found.end(), row.integer(0), row.text(1)), true; };
  if (!origins.empty()) store_.each("remote_ids", add, rows_of(origins));
  return found;
}

RemoteIds LedgerReader::remote_ids(std::span<const Entry> entries) {
  std::vector<ChangeId> origins;
  std::ranges::transform(entries, std::back_inserter(origins), &Entry::origin);
  return remote_ids(origins);
}

void Write::put_remote_ids(const RemoteIds& cells) {
  std::vector<const RemoteIds::value_type*> kept;
  std::vector<ChangeId> forgotten;
  for (const auto& one : cells) one.second.empty() ? forgotten.push_back(one.first) : kept.push_back(&one);
  const auto fill = [&](size_t index, Values values) {
    values[0] = to(kept[index]->first);
    values[1] = to(kept[index]->second);
  };
  if (!kept.empty()) store_.run("put_remote_ids", Rows{kept.size(), fill});
  if (!forgotten.empty()) store_.run("drop_remote_ids", rows_of<ChangeId>(forgotten));
}

bool LedgerReader::has_lost_ids(ReconcilerId id) {
  return store_
      .one(
          "any_lost_id", [](Row /*row*/) { return true; }, id)
      .has_value();
}

void Write::add_lost_ids(ReconcilerId id, std::span<const Digest> keys) {
  if (!keys.empty()) store_.run("add_lost_ids", id, rows_of(keys));
}

std::vector<Digest> Write::take_lost_ids(ReconcilerId id) {
  std::vector<Digest> keys;
  store_.each(
      "take_lost_ids", [&](Row row) { return keys.push_back(row.integer(0)), true; }, id);
  return keys;
}

void Write::add_change_set(const ChangeSet& set) {
  store_.run("add_change_set", set.ids.first, set.ids.last, set.run, to(set.found_at), set.nonce,
             format_columns(set.shape));
}

void Write::set_shape(const ChangeSet& set) { store_.run("set_columns", format_columns(set.shape), set.ids.first); }

std::optional<ChangeSet> LedgerReader::change_set(ChangeId change) {
  const auto read = [](Row row) {
    return ChangeSet{
        {row.integer(0), row.integer(1)}, row.integer(2), time(row, 3), row.integer(4), parse_columns(row.text(5))};
  };
  return store_.one("change_set", read, IdRange::of(change >> IdRange::block_bits).first, change);
}

std::vector<ChangeId> LedgerReader::contents_of(std::vector<ChangeId> changes) {
  const auto read = [](Row row) { return std::pair(static_cast<size_t>(row.integer(0)), row.integer(1)); };
  for (const auto& [index, content] : store_.all("borrowed", read, rows_of<ChangeId>(changes)))
    changes[index] = content;
  return changes;
}

void Write::add_payloads(const PayloadPage& page) {
  store_.run("add_payloads", page.first, page.size, Value::of_text(page.packed, Type::blob));
}

PayloadPage LedgerReader::payloads(ChangeId change) {
  const auto read = [](Row row) { return PayloadPage{row.integer(0), row.integer(1), std::string(row.text(2))}; };
  return store_.one("payloads", read, change).value_or(PayloadPage{});
}

}  // namespace settle
