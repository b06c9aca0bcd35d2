#include "scan/renamed_key.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "model/cell.h"
#include "queue/claims.h"
#include "scan/candidates.h"

namespace settle {
namespace {

/// The key's columns before and after, in matching order.
struct Renaming {
  std::vector<std::string> before;
  std::vector<std::string> after;
};

/// The key's columns as they were, going by a record that was desired. Empty if there is none.
std::vector<std::string> old_key_columns(Records& records) {
  std::vector<std::string> columns;
  records.for_each_entry([&](const std::vector<Entry>& page) {
    const auto entry = std::ranges::find_if(page, [](const Entry& one) { return one.seen && !is_keyless(one.key); });
    if (entry == page.end()) return true;
    const std::vector<std::string_view> parts = split(entry->key, '\t');
    for (const std::string& name : records.payloads.payload(entry->latest.content).record.shape().names()) {
      const std::string label = KeyFormat({&name, 1}).of(std::array{std::string()});
      if (std::ranges::any_of(parts, [&](std::string_view part) { return part.starts_with(label); }))
        columns.push_back(name);
    }
    return false;
  });
  return columns;
}

/// A column that is in both keys stands for itself. The others are paired in the order in which their queries give
/// them.
std::optional<Renaming> pair_columns(const std::vector<std::string>& before, const Shape& shape, const Shape& key) {
  if (before.size() != key.names().size()) return std::nullopt;
  std::vector<std::string> new_names;
  std::ranges::copy_if(shape.names(), std::back_inserter(new_names),
                       [&](const std::string& name) { return key.find(name) && !Shape(before).find(name); });
  Renaming renaming{before};
  for (size_t next = 0; const std::string& name : before) {
    if (!key.find(name) && next == new_names.size()) return std::nullopt;
    renaming.after.push_back(key.find(name) ? name : new_names[next++]);
  }
  return renaming;
}

/// Gives a key of the columns `from` as a key of the columns `to`. Gives nothing for any other key.
std::optional<std::string> respell(std::string_view key, const KeyFormat& from, const KeyFormat& to) {
  const auto values = from.values(key);
  return values ? std::optional(to.of(*values)) : std::nullopt;
}

bool agree_on_common_fields(const Record& now, const Record& before) {
  std::array<std::string, 2> scratch;
  return std::ranges::all_of(now.shape().names(), [&](const std::string& name) {
    return !before.shape().find(name) ||
           cell::canonical(now.cell(name), scratch[0]) == cell::canonical(before.cell(name), scratch[1]);
  });
}

/// Whether the records that look new are the old ones. Two different keys may well share values, such as 1, 2 and 3,
/// so most rows must have an old record with the same key values, which also agrees in its other fields.
bool are_same_records(Records& records, const Plan& plan, const Renaming& renaming) {
  const KeyFormat before(renaming.before);
  const KeyFormat after(renaming.after);
  Spool::Reader cells(plan.cells);
  Spool::Reader candidates(plan.candidates);
  int64_t compared = 0;
  int64_t agreed = 0;
  constexpr int64_t enough = 1000;
  for (std::string_view key, value; compared < enough && candidates.next(key, value);) {
    const ScannedRow row = from_bytes<Candidate::Found>(value).row;
    if (!row.present) continue;
    ++compared;
    const auto old_key = respell(key, after, before);
    const Entry entry = old_key ? records.load_one(*old_key) : Entry{};
    if (!entry.seen) continue;
    agreed += agree_on_common_fields({*plan.shape, cells.at(row.offset, row.size)},
                                     records.payloads.payload(entry.content()).record)
                  ? 1
                  : 0;
  }
  return 2 * agreed > compared;
}

void rename_records(Write& write, Records& records, const KeyFormat& before, const KeyFormat& after) {
  records.for_each_entry([&](std::vector<Entry>& page) {
    std::erase_if(page, [&](const Entry& entry) { return !before.values(entry.key); });
    std::vector<std::vector<PastVersion>> versions = write.versions(records.id, page);
    std::vector<std::string> old_keys;
    std::vector<const Entry*> entries;
    std::vector<PastVersion> past;
    for (auto own = versions.begin(); Entry & entry : page) {
      entry.key = respell(old_keys.emplace_back(entry.key), before, after).value();
      entries.push_back(&entry);
      own->pop_back();  // The latest version is part of the entry.
      for (const PastVersion& version : *own++) past.push_back({entry.key, version.version, version.ending});
    }
    write.drop_records(records.id, old_keys);
    if (!entries.empty()) write.put(records.id, entries);
    write.archive(records.id, past);
    return true;
  });
}

void rename_in_payloads(Write& write, Records& records, const KeyFormat& before, const KeyFormat& after) {
  records.for_each_payload_page([&](ChangeId first, const std::string& old_lines) {
    std::string lines;
    for (const std::string_view line : split(old_lines, '\n')) {
      const std::string_view key = key_in_line(line);
      lines.append(respell(key, before, after).value_or(std::string(key))).append(line.substr(key.size())) += '\n';
    }
    lines.pop_back();
    write.add_payloads(pack(first, lines));
  });
}

/// A delete carries an old payload, whose fields the templates now know by their new names.
void rename_fields(Write& write, ReconcilerId id, const Renaming& renaming) {
  for (auto set = write.last_change_set(id); set; set = write.change_set(set->ids.first - 1)) {
    std::vector<std::string> names = set->shape.names();
    for (size_t index = 0; index < renaming.before.size(); ++index) {
      const auto column = set->shape.find(renaming.before[index]);
      if (column && !set->shape.find(renaming.after[index])) names[*column] = renaming.after[index];
    }
    set->shape = Shape(std::move(names));
    write.set_shape(*set);
  }
}

/// Whether any record has a key of these columns already, as after an earlier edit of `key` that was undone.
bool has_key_of(Records& records, const KeyFormat& format) {
  bool found = false;
  records.for_each_entry([&](const std::vector<Entry>& page) {
    found = std::ranges::any_of(page, [&](const Entry& entry) { return format.values(entry.key).has_value(); });
    return !found;
  });
  return found;
}

}  // namespace

void follow_renamed_key(const ReadContext& context, const Reconciler& reconciler, ReconcilerState& state) {
  if (!state.key_digest || state.key_digest == key_digest_of(reconciler)) return;
  const Environment& env = context.env;
  Records records(env.ledger, state, reconciler.policy);
  const std::unique_ptr<Plan> plan = Scanner(context, reconciler, records, state, nullptr).scan(true);
  const auto renaming = pair_columns(old_key_columns(records), *plan->shape, Shape(reconciler.key_columns()));
  if (!renaming || !are_same_records(records, *plan, *renaming)) return;
  const KeyFormat before(renaming->before);
  const KeyFormat after(renaming->after);
  if (has_key_of(records, after)) return;
  env.ledger.write([&](Write& write) {
    if (claims_of_others(write, records, 0, env.clock.now(), env.log).changes.size() > 0)
      throw Error(Fault::unavailable, "another run is still sending records under the key's old name");
    rename_records(write, records, before, after);
    rename_in_payloads(write, records, before, after);
    rename_fields(write, state.id, *renaming);
    state.key_digest = key_digest_of(reconciler);
    write.save(state);
  });
  env.log.write(Level::info, reconciler.name,
                fmt::format("the key ({}) is now called ({}), and its records keep their remote ids",
                            fmt::join(renaming->before, ", "), fmt::join(renaming->after, ", ")));
}

}  // namespace settle
