// What `list` and `explain` say of an inbox.

#include <fmt/format.h>

#include "base/json.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/session.h"
#include "connectors/connector.h"
#include "inspection/selection.h"
#include "model/cell.h"

namespace settle {
namespace {

JsonObject record_json(const Inbox& store, const InboxRecord& record) {
  std::vector<json::Part> members;
  json::split(record.record, members);
  JsonObject key;
  for (const std::string& name : store.key()) key.raw(name, json::member(members, name));
  return JsonObject()
      .object("key", key)
      .text("client", record.client)
      .time("received_at", record.received_at)
      .number("upload", record.upload)
      .raw("record", record.record);
}

JsonObject arrival_json(const Arrival& arrival) {
  return JsonObject()
      .text_or_null("key", arrival.key.empty() ? "" : show_key(arrival.key))
      .text("client", arrival.client)
      .time("received_at", arrival.received_at)
      .number("upload", arrival.upload)
      .raw("position", arrival.position == Arrival::whole_body ? "null" : std::to_string(arrival.position))
      .text("result", name_of(arrival.result))
      .text_or_null("error", arrival.error);
}

std::string arrival_text(const Arrival& arrival) {
  return fmt::format("{}  {:<7}  from {}, upload {}{}{}{}\n", format_time(arrival.received_at), name_of(arrival.result),
                     excerpt(arrival.client), arrival.upload,
                     arrival.position == Arrival::whole_body ? "" : fmt::format(", position {}", arrival.position),
                     arrival.key.empty() ? "" : ": " + show_key(arrival.key),
                     arrival.error.empty() ? "" : ": " + excerpt(arrival.error));
}

/// `show` returns whether to go on.
void each_line(Ledger& ledger, const Connection& inbox, const Inbox& store, bool invalid, bool json,
               const std::function<bool(const std::string&)>& show) {
  for (std::vector<Arrival> page;
       invalid &&
       !(page = ledger.invalid_arrivals(inbox.name, page.empty() ? Arrival{} : page.back(), 1000)).empty();) {
    if (!std::ranges::all_of(
            page, [&](const Arrival& one) { return show(json ? arrival_json(one).str() : arrival_text(one)); }))
      return;
  }
  const auto show_record = [&](const InboxRecord& one) {
    return show(json ? record_json(store, one).str()
                     : fmt::format("{}  {}  from {}, upload {}\n", format_time(one.received_at), show_key(one.key),
                                   excerpt(one.client), one.upload));
  };
  for (std::vector<InboxRecord> page;
       !invalid && !(page = ledger.inbox_records_after(inbox.name, page.empty() ? 0 : page.back().id)).empty();) {
    if (!std::ranges::all_of(page, show_record)) return;
  }
}

}  // namespace

const Connection* inbox_named(const Session& session, const Arguments& arguments) {
  const Connection* inbox = session.project.inbox(arguments.name());
  if (inbox == nullptr && arguments.has("inbox"))
    arguments.fail(fmt::format("there is no inbox '{}'", arguments.name()));
  const bool shadowed = std::ranges::count(session.project.definitions(), arguments.name(), &Definition::name) > 0;
  return shadowed && !arguments.has("inbox") ? nullptr : inbox;
}

int list_inbox(const Session& session, const Connection& inbox, const Arguments& arguments, Console& console) {
  const Selection selection = selection_in(arguments);
  if (!selection.where.empty() || !selection.key_values.empty() ||
      (!selection.state.empty() && selection.state != "invalid"))
    arguments.fail(
        "an inbox lists the latest of each key, or with --state invalid what it turned down; `settle explain` takes a "
        "key");
  const bool json = arguments.has("json");
  const auto limit = arguments.count("limit");
  int64_t shown = 0;
  const auto store = connector_of(inbox).inbox(*session.ledger, inbox);
  store->look(false, [&] {
    if (json) console.print(JsonObject().text("name", inbox.name).up_to_list("records"));
    each_line(*session.ledger, inbox, *store, !selection.state.empty(), json, [&](const std::string& line) {
      if (shown == limit) return false;
      ++shown;
      return console.print(json ? (shown == 1 ? "\n" : ",\n") + line : line);
    });
  });
  if (json) console.print("]}\n");
  if (!json && shown == 0) console.write(Level::info, inbox.name, "no record matches");
  return 0;
}

int explain_inbox(const Session& session, const Connection& inbox, const Arguments& arguments, Console& console) {
  const std::vector<std::string> values = selection_in(arguments).key_values;
  const auto store = connector_of(inbox).inbox(*session.ledger, inbox);
  if (values.size() != store->key().size())
    arguments.fail(
        fmt::format("name one record by its key: settle explain {} {}", inbox.name, fmt::join(store->key(), " ")));
  const std::string key = KeyFormat(store->key()).of(values);
  std::vector<Arrival> arrivals;
  std::vector<InboxRecord> latest;
  store->look(false, [&] {
    arrivals = session.ledger->arrivals(inbox.name, key);
    latest = session.ledger->inbox_records(inbox.name, {&key, 1});
  });
  if (arrivals.empty() && latest.empty()) {
    const std::string message = fmt::format("no record {} has arrived", show_key(key));
    console.write(Level::error, inbox.name, message);
    if (arguments.has("json")) console.print(JsonObject().text("error", message).line());
    return exit_code(Health::needs_person);
  }
  if (arguments.has("json")) {
    std::vector<JsonObject> objects;
    std::ranges::transform(arrivals, std::back_inserter(objects), arrival_json);
    JsonObject object = latest.empty() ? JsonObject().raw("record", cell::null) : record_json(*store, latest.front());
    console.print(object.text("name", inbox.name).objects("arrivals", objects).line());
    return 0;
  }
  console.print(fmt::format("{} {}: {}\n", excerpt(inbox.name), show_key(key),
                            latest.empty() ? "never stored" : excerpt(latest.front().record, 2000)));
  for (Arrival& arrival : arrivals) {
    arrival.key.clear();
    console.print("  " + arrival_text(arrival));
  }
  return 0;
}

}  // namespace settle
