#include "connectors/ledger_views/ledger_views.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"
#include "base/strings.h"
#include "connectors/common/supplied_source.h"
#include "inspection/selection.h"
#include "model/cell.h"
#include "model/lifecycle/lifecycle.h"

namespace settle {
namespace {

using Visit = std::function<void(RecordFinder& other, const std::vector<Entry>& page)>;

Value text_or_null(std::string_view text) { return text.empty() ? Value{} : Value::of_text(text); }

/// Only what is open, where `only_open` says that nothing else of a reconciler matters.
void each_page(const Environment& env, const std::string& reader,
               const std::function<bool(const Reconciler&)>& only_open, const Visit& visit) {
  env.ledger.read([&](Read& read) {
    for (const ReconcilerState& state : read.reconcilers()) {
      const auto& defined = env.project.definitions();
      const auto definition = std::ranges::find(defined, state.name, &Definition::name);
      // Unavailable is not empty, so one whose file is broken or gone keeps its rows.
      const Reconciler unknown{.name = state.name, .fields = {{.flags = true}}};
      RecordFinder other(read,
                         definition != defined.end() && definition->reconciler ? *definition->reconciler : unknown);
      if (state.name == reader) continue;
      other.select({}, only_open(other.reconciler) && state.hold == Guard::none, [&](const std::vector<Entry>& page) {
        visit(other, page);
        if (env.stop()) throw Error(Fault::unavailable, "the scan was interrupted");
        return true;
      });
    }
  });
}

/// A row with no key is told from others like it by what stands for one.
std::string key_json(const Entry& entry, const Record& record) {
  if (is_keyless(entry.key)) return fmt::format(R"({{"_row":"{}"}})", trim(entry.key));
  std::string object;
  for (const std::string_view part : split(entry.key, '\t')) {
    const auto& names = record.shape().names();
    const auto name = std::ranges::find_if(names, [&](const std::string& own) {
      const std::string label = json::quote(own);
      return part.size() > label.size() - 2 && part[label.size() - 2] == '=' &&
             same_name(part.substr(0, label.size() - 2), label.substr(1, label.size() - 2));
    });
    if (name != names.end())
      object += fmt::format("{}{}:{}", object.empty() ? "" : ",", json::quote(*name), cell::json(record.cell(*name)));
  }
  return '{' + object + '}';
}

/// When its latest version was found, or last had a verdict.
Time last_change(RecordFinder& finder, const Entry& entry, const std::vector<HistoryLine>& history) {
  const Time found = finder.records.payloads.set_of(entry.latest.id).found_at;
  return history.empty() ? found : std::max(found, history.back().at);
}

/// How the remote came to hold each entry that was withdrawn back to that, by its latest change.
std::map<ChangeId, Ending> earlier_endings(RecordFinder& finder, const std::vector<Entry>& page) {
  std::vector<Entry> withdrawn;
  std::ranges::copy_if(page, std::back_inserter(withdrawn), [&](const Entry& entry) { return entry.was_reverted(); });
  std::map<ChangeId, Ending> endings;
  for (const std::vector<PastVersion>& versions : finder.records.ledger.versions(finder.state.id, withdrawn)) {
    for (const PastVersion& past : versions) {
      if (is_acknowledged(past.ending)) endings[versions.back().version.id] = past.ending;
    }
  }
  return endings;
}

void add_records(RecordFinder& finder, const std::vector<Entry>& page, const SuppliedTable::Wanted& wanted,
                 const SuppliedTable::Add& add) {
  const bool with_record = wanted("record");
  const bool with_time = wanted("changed_at");
  std::vector<ChangeId> latest;
  for (const Entry& entry : page) latest.push_back(entry.latest.id);
  const Histories history_of = with_time ? finder.records.ledger.histories(std::move(latest)) : Histories();
  const RemoteIds remote_ids = wanted("remote_id") ? finder.records.ledger.remote_ids(page) : RemoteIds();
  const std::map<ChangeId, Ending> earlier = earlier_endings(finder, page);
  std::string scratch;
  for (const Entry& entry : page) {
    const Payload payload = finder.records.payloads.payload(entry.content());
    const std::string key = key_json(entry, payload.record);
    const auto id = remote_ids.find(entry.origin);
    const std::string json = with_record ? payload.record.json() : "";
    const std::string time = with_time ? format_time(last_change(finder, entry, history_of(entry.latest.id))) : "";
    const std::string_view state = finder.state_of(entry);
    const Ending ending = earlier.contains(entry.latest.id) ? earlier.at(entry.latest.id) : entry.ending;
    add(std::array{
        Value::of_text(finder.state.name), Value::of_text(key), Value::of_integer(entry.latest.number),
        Value::of_text(state), text_or_null(state == "acknowledged" || state == "deleted" ? name_of(ending) : ""),
        id == remote_ids.end() ? Value{} : cell::value(id->second, scratch), text_or_null(json), text_or_null(time)});
  }
}

void add_problems(RecordFinder& finder, const Entry& entry, const SuppliedTable::Add& add) {
  const Payload payload = finder.records.payloads.payload(entry.content());
  const Record& record = payload.record;
  const std::string_view state = finder.state_of(entry);
  const bool needs_person =
      finder.is_held_with_all(entry) || (entry.progress && mover_of(entry.state(), entry.progress->is_stopped(),
                                                                    finder.reconciler.policy) == Mover::person);
  if (!needs_person && (record.faults().empty() || !entry.seen)) return;
  const std::string key = key_json(entry, record);
  const auto row = [&](std::string_view kind, const std::string& field, const std::string& message, Time since) {
    const std::string time = format_time(since);
    add(std::array{Value::of_text(finder.state.name), Value::of_text(key), Value::of_text(kind), text_or_null(field),
                   text_or_null(message), Value::of_text(time)});
  };
  const Time found = finder.records.payloads.set_of(entry.content()).found_at;
  const Time since = entry.progress ? entry.progress->since : found;
  // An invalid row's last fault is the one that made it so, if a field did.
  std::vector<json::Child> faults = json::children(record.faults().empty() ? "{}" : record.faults());
  const std::string cause = finder.cause_of(entry);
  const bool by_field = state == "invalid" && !faults.empty() && cell::plain(faults.back().text) == cause;
  if (needs_person) row(state, by_field ? faults.back().name : "", cause, since);
  if (by_field) faults.pop_back();
  for (const auto& [field, message] : entry.seen ? faults : std::vector<json::Child>())
    row("flagged", field, cell::plain(message), found);
}

void fill_records(const Environment& env, const std::string& reader, const SuppliedTable::Wanted& wanted,
                  const SuppliedTable::Add& add) {
  each_page(
      env, reader, [](const Reconciler&) { return false; },
      [&](RecordFinder& other, const std::vector<Entry>& page) { add_records(other, page, wanted, add); });
}

void fill_problems(const Environment& env, const std::string& reader, const SuppliedTable::Add& add) {
  each_page(
      env, reader, [](const Reconciler& reconciler) { return !reconciler.may_flag(); },
      [&](RecordFinder& other, const std::vector<Entry>& page) {
        for (const Entry& entry : page) add_problems(other, entry, add);
      });
}

}  // namespace

std::unique_ptr<Source> ledger_source(const Environment& env) {
  using Wanted = SuppliedTable::Wanted;
  using Add = SuppliedTable::Add;
  return supplied_source("ledger",
                         {{"records",
                           {"reconciler", "key", "version", "state", "how", "remote_id", "record", "changed_at"},
                           {"key", "record"},
                           [&env](const QuerySpec& spec, const Wanted& wanted, const Add& add) {
                             fill_records(env, spec.reconciler, wanted, add);
                           }},
                          {"problems",
                           {"reconciler", "key", "state", "field", "message", "since"},
                           {"key"},
                           [&env](const QuerySpec& spec, const Wanted& /*wanted*/, const Add& add) {
                             fill_problems(env, spec.reconciler, add);
                           }}});
}

}  // namespace settle
