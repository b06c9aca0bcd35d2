#include "connectors/ledger/ledger_views.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"
#include "base/strings.h"
#include "connectors/common/supplied_source.h"
#include "engine/selection.h"
#include "model/cell.h"

namespace settle {
namespace {

using Visit = std::function<void(Job& other, const std::vector<Entry>& page)>;

Value text_or_null(std::string_view text) { return text.empty() ? Value{} : Value::of_text(text); }

/// Only what is open, where `only_open` says that nothing else of a reconciler matters.
void each_page(const Environment& env, const std::string& reader,
               const std::function<bool(const Reconciler&)>& only_open, const Visit& visit) {
  env.ledger.snapshot([&] {
    for (const ReconcilerState& state : env.ledger.reconcilers()) {
      const auto& defined = env.project.definitions();
      const auto definition = std::ranges::find(defined, state.name, &Definition::name);
      // Unavailable is not empty, so one whose file is broken or gone keeps its rows.
      const Reconciler unknown{.name = state.name, .fields = {{.flags = true}}};
      Job other(env, definition != defined.end() && definition->reconciler ? *definition->reconciler : unknown);
      if (state.name == reader) continue;
      select(other, {}, only_open(other.definition) && state.hold == Guard::none, [&](const std::vector<Entry>& page) {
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
Time last_change(Job& job, const Entry& entry, const std::vector<StepTaken>& steps) {
  const Time found = job.payloads.set_of(entry.latest.id).found_at;
  return steps.empty() ? found : std::max(found, steps.back().at);
}

/// How the remote came to hold each entry that was withdrawn back to that, by its latest change.
std::map<ChangeId, Ending> earlier_endings(Job& job, const std::vector<Entry>& page) {
  std::vector<Entry> withdrawn;
  std::ranges::copy_if(page, std::back_inserter(withdrawn), [&](const Entry& entry) {
    return !is_acknowledged(entry.ending) && state_of(entry, job.state.hold) == "acknowledged";
  });
  std::map<ChangeId, Ending> endings;
  for (const std::vector<PastVersion>& versions : job.ledger.versions(job.state.id, withdrawn)) {
    for (const PastVersion& past : versions) {
      if (is_acknowledged(past.ending)) endings[versions.back().version.id] = past.ending;
    }
  }
  return endings;
}

void add_records(Job& job, const std::vector<Entry>& page, const SuppliedTable::Wanted& wanted,
                 const SuppliedTable::Add& add) {
  const bool with_record = wanted("record");
  const bool with_time = wanted("changed_at");
  std::vector<ChangeId> latest;
  for (const Entry& entry : page) latest.push_back(entry.latest.id);
  const Steps steps = with_time ? job.ledger.steps(std::move(latest)) : Steps();
  const RemoteIds remote_ids = wanted("remote_id") ? job.ledger.remote_ids(page) : RemoteIds();
  const std::map<ChangeId, Ending> earlier = earlier_endings(job, page);
  std::string scratch;
  for (const Entry& entry : page) {
    const Payload payload = job.payloads.payload(content_of(entry));
    const std::string key = key_json(entry, payload.record);
    const auto id = remote_ids.find(entry.origin);
    const std::string json = with_record ? payload.record.json() : "";
    const std::string time = with_time ? format_time(last_change(job, entry, steps(entry.latest.id))) : "";
    const std::string_view state = state_of(entry, job.state.hold);
    const Ending ending = earlier.contains(entry.latest.id) ? earlier.at(entry.latest.id) : entry.ending;
    add(std::array{
        Value::of_text(job.state.name), Value::of_text(key), Value::of_integer(entry.latest.number),
        Value::of_text(state), text_or_null(state == "acknowledged" || state == "deleted" ? name_of(ending) : ""),
        id == remote_ids.end() ? Value{} : cell::value(id->second, scratch), text_or_null(json), text_or_null(time)});
  }
}

void add_problems(Job& job, const Entry& entry, const SuppliedTable::Add& add) {
  const Payload payload = job.payloads.payload(content_of(entry));
  const Record& record = payload.record;
  const std::string_view state = state_of(entry, job.state.hold);
  const bool needs_person = state == "failed" || state == "invalid" || state == "held" ||
                            (state == "in_doubt" && !entry.progress.value().due);
  if (!needs_person && (record.faults().empty() || !entry.seen)) return;
  const std::string key = key_json(entry, record);
  const auto row = [&](std::string_view kind, const std::string& field, const std::string& message, Time since) {
    const std::string time = format_time(since);
    add(std::array{Value::of_text(job.state.name), Value::of_text(key), Value::of_text(kind), text_or_null(field),
                   text_or_null(message), Value::of_text(time)});
  };
  const Time found = job.payloads.set_of(content_of(entry)).found_at;
  const Time since = entry.progress ? entry.progress->since : found;
  // An invalid row's last fault is the one that made it so, if a field did.
  std::vector<json::Child> faults = json::children(record.faults().empty() ? "{}" : record.faults());
  const std::string cause = cause_of(entry, job.state);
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
      [&](Job& other, const std::vector<Entry>& page) { add_records(other, page, wanted, add); });
}

void fill_problems(const Environment& env, const std::string& reader, const SuppliedTable::Add& add) {
  each_page(
      env, reader, [](const Reconciler& reconciler) { return !reconciler.may_flag(); },
      [&](Job& other, const std::vector<Entry>& page) {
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
